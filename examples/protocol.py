"""Stop-and-wait over a lossy network.

One `Link` module is instantiated twice, for the packets and for their acknowledgements. A fusion set gives
both instances the same budget of losses.
"""

import hcpn
import verification


def protocol(words: tuple[str, ...] = ("col", "our", "ed"), losses: int = 2) -> hcpn.Net:
    data = hcpn.Product("DATA", [hcpn.INT, hcpn.STRING])
    packet = hcpn.Union("PACKET", {"Data": data, "Ack": hcpn.INT})
    n, expected = hcpn.Variable("n", hcpn.INT), hcpn.Variable("expected", hcpn.INT)
    word, text = hcpn.Variable("word", hcpn.STRING), hcpn.Variable("text", hcpn.STRING)
    p = hcpn.Variable("p", packet)

    builder = hcpn.Builder()
    top = builder.module("Protocol")

    sender = builder.module("Sender")
    out, acks = sender.place("Out", packet, port="out"), sender.place("Acks", packet, port="in")
    messages = sender.place("Messages", data, list(enumerate(words, start=1)))
    ready, waiting = sender.place("Ready", hcpn.INT, 1), sender.place("Waiting", hcpn.INT)
    timeout = sender.place("Timeout", hcpn.UNIT, fusion="Timeouts")
    sender.transition(
        "Send", reads={messages: (n, word)}, inputs={ready: n}, outputs={out: ("Data", (n, word)), waiting: n}
    )
    sender.transition("Advance", inputs={waiting: n, acks: ("Ack", expected)}, outputs={ready: expected})
    sender.transition("Retry", inputs={waiting: n, timeout: ()}, outputs={ready: n})

    link = builder.module("Link")
    entry, leave = link.place("In", packet, port="in"), link.place("Out", packet, port="out")
    budget = link.place("Budget", hcpn.UNIT, hcpn.times(losses, ()), fusion="Losses")
    lost = link.place("Lost", hcpn.UNIT, fusion="Timeouts")
    link.transition("Deliver", inputs={entry: p}, outputs={leave: p})
    link.transition("Lose", inputs={entry: p, budget: ()}, outputs={lost: ()})

    receiver = builder.module("Receiver")
    arrived, replies = receiver.place("In", packet, port="in"), receiver.place("Replies", packet, port="out")
    received, upcoming = receiver.place("Text", hcpn.STRING, port="io"), receiver.place("Next", hcpn.INT, 1)
    is_new = n == expected
    following = hcpn.if_(is_new, expected + 1, expected)
    receiver.transition(
        "Receive",
        inputs={arrived: ("Data", (n, word)), upcoming: expected, received: text},
        outputs={
            replies: ("Ack", following),
            upcoming: following,
            received: hcpn.if_(is_new, text + word, text),
        },
    )

    a, b, c, d = (top.place(name, packet) for name in "ABCD")
    message = top.place("Received", hcpn.STRING, "")
    top.substitution("sender", sender, {out: a, acks: d})
    top.substitution("forward", link, {entry: a, leave: b})
    top.substitution("receiver", receiver, {arrived: b, replies: c, received: message})
    top.substitution("back", link, {entry: c, leave: d})
    return builder.build()


if __name__ == "__main__":
    net = protocol()
    print(hcpn.simulate(net, seed=3))
    print(verification.explore(net))
