"""`use` is followed only on request, and only within the net's folder."""

import os

import pytest
from formats.cpn_files import countdown, document, ml, page

import hcpn

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def use(name):
    return f'<use><ml>"{name}"</ml><layout>use "{name}";</layout></use>'


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model/lib").mkdir(parents=True)
    (tmp_path / "model/top.sml").write_text("val top = 4;")
    (tmp_path / "model.sml").write_text("val top = 9;")
    return tmp_path / "model"


def saved(folder, declarations):
    (folder / "net.cpn").write_text(document(page("Top", countdown("top")), declarations=declarations))
    return folder / "net.cpn"


def top(folder, declarations, follow_use=True):
    (token,) = hcpn.read(saved(folder, declarations), follow_use=follow_use).flat.places[0].initial
    return token


@pytest.mark.parametrize("declaration", [use("top.sml"), ml('use "top.sml";'), ml('val _ = use ("top.sml")')])
def test_a_file_is_read_only_on_the_flag(folder, declaration):
    assert top(folder, declaration) == 4
    with pytest.raises(hcpn.FormatError, match=r'line \d+: `use "top.sml"`: .*follow_use=True, or --follow-use'):
        top(folder, ml("val top = 1;") + declaration, follow_use=False)


def test_the_command_has_the_flag_and_forgets_it(folder, command):
    path = str(saved(folder, use("top.sml")))
    assert command("export --follow-use -o whole.cpn", path)[0] == 0
    assert hcpn.read("whole.cpn").flat.places[0].initial == {4: 1}
    status, _, errors = command("simulate", path)
    assert (status, "--follow-use" in errors) == (2, True)


def test_files_are_declared_where_they_are_used_and_named_from_the_nets_folder(folder):
    (folder / "lib/more.sml").write_text('val top = 1; (* use "no"; *) use "top.sml"; val top = top * 10;')
    source = 'val s = "; use \\"no\\";"; use "lib\\\\more.sml"; val top = top + 2;'
    assert top(folder, ml(source).replace("</ml>", f"<layout>{source}</layout></ml>")) == 42


@pytest.mark.parametrize(
    "name", ['Output.getModelDir() ^ "/top.sml"', 'OS.Path.concat (Output.getModelDir (), "top.sml")']
)
def test_a_name_may_be_joined_to_the_nets_folder(folder, name):
    assert top(folder, ml(f"use ({name});")) == 4
    with pytest.raises(hcpn.FormatError, match="leads out of the net's folder"):
        top(folder, ml(f"use ({name.replace('top', '../model')});"))


@pytest.mark.parametrize(
    "loading", ['val u = let val _ = use "top.sml" in 1 end;', 'CPN\'Env.use_string ["val top = 4;"];']
)
def test_an_unused_value_that_loads_code_is_not_left_out(folder, loading):
    with pytest.raises(hcpn.FormatError, match=r"`use`|use_string"):
        top(folder, ml("val top = 1;") + ml(loading))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_a_file_may_be_saved_on_windows(folder, encoding):
    (folder / "top.sml").write_bytes("(* Größe *)\r\nval top = 4;\r\n".encode(encoding))
    assert top(folder, use("top.sml")) == 4


def test_links_and_paths_that_stay_in_the_folder_are_followed(folder):
    (folder / "link.sml").symlink_to(folder / "top.sml")
    (folder.parent / "shortcut").symlink_to(folder)
    for name in ("link.sml", "lib/../top.sml", folder.resolve() / "top.sml"):
        assert top(folder.parent / "shortcut", use(name)) == 4


@pytest.mark.parametrize("name", ["../model.sml", "../gone.sml", "{}/model.sml", "link.sml", "up/model.sml", "via.sml"])
def test_no_name_leads_out_of_the_folder(folder, name):
    (folder / "link.sml").symlink_to(folder.parent / "model.sml")
    (folder / "up").symlink_to(folder.parent)
    (folder / "via.sml").write_text('use "../model.sml";')
    with pytest.raises(hcpn.FormatError, match="leads out of the net's folder"):
        top(folder, use(name.format(folder.parent)))


@pytest.mark.parametrize("name", ["gone.sml", "lib", "pipe", "loop", "a\\000b", "x" * 5000], ids=lambda name: name[:8])
def test_only_a_regular_file_is_read(folder, name):
    os.mkfifo(folder / "pipe")
    (folder / "loop").symlink_to(folder / "loop")
    with pytest.raises(hcpn.FormatError, match=r"line \d+: `use "):
        top(folder, use(name))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('use "own.sml";', "in own.sml: the file uses itself"),
        ('use "top.sml";' * 100, "may use 100 files"),
        (" " * (4 * 2**20 + 1), "4 MiB in all"),
        ('use "top.sml";\n\nval top = 1 + "a";', "the file own.sml, line 3"),
        ('val top = (1; use "top.sml"; 2);', "`use`"),
        ('val top = size (TextIO.input (TextIO.openIn "top.sml"));', "reaches outside"),
    ],
    ids=["cycle", "count", "size", "fault", "inside an expression", "input"],
)
def test_a_used_file_is_refused_for_its_cause(folder, content, message):
    (folder / "own.sml").write_text(content)
    with pytest.raises(hcpn.FormatError, match=message):
        top(folder, use("own.sml"))
