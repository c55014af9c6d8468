"""Dining philosophers: one page, an index colour set and a function that gives a multiset."""

import hcpn
import verification


def philosophers(seats: int = 5) -> hcpn.Net:
    philosopher = hcpn.Index("PH", "ph", 1, seats)
    chopstick = hcpn.Index("CS", "cs", 1, seats)
    p = hcpn.Variable("p", philosopher)

    left = hcpn.term(hcpn.number(p), chopstick)
    right = hcpn.term(hcpn.number(p) % seats + 1, chopstick)
    chopsticks = hcpn.Function("chopsticks", [p], hcpn.times(1, left) + right)

    builder = hcpn.Builder()
    table = builder.module("Table")
    thinking = table.place("Think", philosopher, hcpn.every(philosopher))
    eating = table.place("Eat", philosopher)
    unused = table.place("Unused", chopstick, hcpn.every(chopstick))
    table.transition("Take", inputs={thinking: p, unused: chopsticks(p)}, outputs={eating: p})
    table.transition("Put", inputs={eating: p}, outputs={thinking: p, unused: chopsticks(p)})
    return builder.build()


if __name__ == "__main__":
    net = philosophers()
    print(hcpn.simulate(net, seed=1, max_steps=4))
    print(verification.explore(net))
