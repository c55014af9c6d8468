"""A report on a net with time, code and chance shows what the run did, and claims nothing else."""

from production_line import production_line

import hcpn
from verification import verify
from verification.report.html.digests import net_digest

n, d = hcpn.Variable("n", hcpn.INT), hcpn.Variable("d", hcpn.INT)
JOB = hcpn.Int("JOB", timed=True)


def shop(wait=2, factor=10, real_time=False):
    builder = hcpn.Builder(real_time=real_time)
    page = builder.module("Shop")
    todo, done = page.place("todo", JOB, [hcpn.stamped(1, 5), hcpn.stamped(2, 7)]), page.place("done", JOB)
    outputs = {done: hcpn.delayed(n, wait)}
    page.transition("work", inputs={todo: n}, code={d: n * factor}, delay=d, outputs=outputs)
    return builder.build()


def test_the_viewer_shows_times_stamps_delays_and_code(opened):
    page = opened(verify(shop()))
    start, first, second = page.views("next", 2)
    assert start["marking"] == [["todo", "1`1@5 +++ 1`2@7"], ["done", "empty"]]
    assert first["binding"] == [["n", "1"], ["d", "10"]]
    assert second["marking"] == [["todo", "empty"], ["done", "1`1@17 +++ 1`2@29"]]
    assert "work at time 7" in page.text("#progress")
    assert [part for part in ("n @+2", "@+d", "output (d);action n * 10;") if part not in page.text("#closeup")] == []


def test_an_arc_that_reads_the_clock_lists_no_tokens(opened):
    page = opened(verify(production_line()))
    page.views("next", 1)
    assert "a random function (at transition arrive" in page.text("#verdicts")
    assert len(page.texts("#closeup .arc")) == 3
    assert page.texts("#closeup .carried") == ["1`()", "1`()"]


def test_the_digest_tells_delays_code_and_real_time_apart():
    assert len({net_digest(net) for net in (shop(), shop(wait=3), shop(factor=9), shop(real_time=True))}) == 4
