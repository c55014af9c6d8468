"""Replications of the protocol in chapter 12 of Jensen and Kristensen's book, beside the intervals that it publishes.

The argument is `12-1PerformanceProtocol.cpn`, from the book's examples.
"""

import sys

import hcpn

#: The mean and the half-width at 95%, over five runs of 1,500 packets.
PUBLISHED = {
    "PacketsToSendQueue": (1.3542, 0.1025),
    "NetworkBufferQueue": (0.5057, 0.0053),
    "DataPacketDelay": (205.30, 21.43),
}

if __name__ == "__main__":
    net = hcpn.read(sys.argv[1])
    for count in (5, 40):
        runs = hcpn.replicate(net, count, n_jobs=-1)
        for name, (mean, half_width) in PUBLISHED.items():
            own = runs.monitors[name]
            relation = "overlaps" if abs(own.mean - mean) <= own.half_width + half_width else "misses"
            print(f"{count} runs, {name}: {own.mean:.4f} ± {own.half_width:.4f} {relation} {mean} ± {half_width}")
