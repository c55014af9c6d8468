"""A net keeps the warnings that reading its file gave."""

import pickle
import warnings

import pytest
from formats.cpn_files import arc, colset, document, ids, ml, page, place, trans

import hcpn

CPN = document(
    page("Top", place("p", "UNIT"), place("lists", "L", "empty"), trans("t"), arc("p", "PtoT", "t")),
    declarations=colset("L", f"<list>{ids('INT')}</list>") + ml("fun today () = Time.now ();"),
)
PNML = '<pnml><net id="n" type="novel"><place id="p"><toolspecific tool="Pen"/></place></net></pnml>'


@pytest.mark.parametrize(
    ("name", "content", "count"), [("net.cpn", CPN, 3), ("net.pnml", PNML, 2)], ids=["cpn", "pnml"]
)
def test_the_net_has_each_warning_whatever_the_filters(tmp_path, name, content, count):
    (path := tmp_path / name).write_text(content)
    with pytest.warns(UserWarning, match=name) as issued:
        net = hcpn.read(path)
    assert [(str(each.message), each.filename) for each in issued] == [(text, __file__) for text in net.warnings]
    assert not any(str(tmp_path) in warning for warning in net.warnings)
    with warnings.catch_warnings(action="ignore"):
        assert len(hcpn.read(path).warnings) == count


def test_warnings_outlive_edits_and_pickling_and_take_no_part_in_equality():
    plain = hcpn.Net([hcpn.Module("Shop")])
    warned = hcpn.Net(plain.modules, warnings=["careful"])
    assert (plain.warnings, warned, hash(warned)) == ((), plain, hash(plain))
    assert warned.with_place("Shop", hcpn.Place("till", hcpn.INT)).warnings == ("careful",)
    assert pickle.loads(pickle.dumps(warned)).warnings == ("careful",)
