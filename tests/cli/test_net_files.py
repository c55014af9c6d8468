"""The commands on files from CPN Tools."""

import gzip
import json
import re
from pathlib import Path

import pytest
import skops.io
from formats.cpn_files import WORKSHOP_SIZES, countdown, document, ml, page, subst, trans, workshop
from support.models import iris_model
from worked_example import worked_example

import boosting
import hcpn


def sizes(command, name):
    status, out, _ = command(f"explore {name} --json")
    assert status == 0
    return tuple(json.loads(out)[size] for size in ("states", "edges", "dead_markings"))


def test_every_command_takes_a_packed_file_of_any_letter_case(command):
    Path("shop.XML.gz").write_bytes(gzip.compress(workshop().encode()))
    assert sizes(command, "shop.XML.gz") == WORKSHOP_SIZES
    assert "close" in command("simulate shop.XML.gz")[1]
    assert command("draw shop.XML.gz -o shop.svg")[0] == 0
    assert command("verify shop.XML.gz")[1].startswith("Scope: initial marking")
    assert "export it to again.cpn" in command("export shop.XML.gz -o again.pnml.gz")[2]
    assert sizes(command, "again.pnml.gz") == WORKSHOP_SIZES


def test_conversion_keeps_the_state_space_in_both_directions(command):
    Path("shop.cpn").write_text(workshop(), encoding="utf-8")
    assert command("export shop.cpn -o shop.pnml")[0] == command("export shop.pnml -o back.cpn")[0] == 0
    assert sizes(command, "shop.pnml") == sizes(command, "back.cpn") == WORKSHOP_SIZES


def test_an_exported_model_is_proved_and_predicts_the_same(command):
    skops.io.dump(iris_model(), "model.skops")
    Path("rows.csv").write_text("x1,x2,x3,x4\n5.1,3.5,1.4,0.2\n6.3,3.3,6.0,2.5\n")
    assert command("export model.skops -o model.cpn")[0] == 0
    assert command("verify model.cpn --model model.skops")[::2] == (0, "")
    assert command("predict model.cpn rows.csv") == command("predict model.skops rows.csv")


@pytest.mark.filterwarnings("default::UserWarning")
def test_a_warning_is_one_line_on_standard_error(command):
    Path("net.cpn").write_text(document(page("Top", trans("use", subst("Sub"), cond="false")), page("Sub")))
    status, _, err = command("explore net.cpn")
    remark = "page Top, transition use: a guard on a substitution transition has no effect"
    assert (status, err) == (0, f"warning: net.cpn, line 7: {remark}\n")


def test_a_refusal_is_one_line_and_bad_input(command):
    Path("net.cpn").write_text(document(page("Top", countdown(time="@+inst()"))))
    status, output, errors = command("verify net.cpn")
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert re.match(r"error: net\.cpn, line 8: page Top, transition t.*`inst`", errors)


def predicted_with(command, declaration):
    Path("rows.csv").write_text("x1,x2\n2.0,7.0\n")
    hcpn.write(boosting.to_net(worked_example(2)), "net.cpn")
    Path("net.cpn").write_text(Path("net.cpn").read_text().replace("</globbox>", f"{ml(declaration)}</globbox>"))
    return command("predict net.cpn rows.csv")


@pytest.mark.parametrize("declaration", ["fun classes n = [n + 1];", "val classes = 2;"])
def test_a_declaration_named_classes_need_not_be_the_labels(command, declaration):
    assert predicted_with(command, declaration) == (0, "prediction\n1\n", "")


def test_each_class_needs_one_probability(command):
    complaint = "error: the net declares 3 classes, but 2 probabilities\n"
    assert predicted_with(command, "val classes = [0, 1, 2];") == (2, "", complaint)
