"""Opening a model's file without running code from it, and without the library that wrote it."""

from __future__ import annotations

import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from boosting.model.ensemble import Ensemble
from boosting.readers import to_ensemble
from boosting.readers.file_formats import Format, format_of
from boosting.readers.offers import MissingLabels, Unlabelled
from boosting.readers.skops import load_skops
from hcpn.formats import has_net_suffix
from hcpn.support.arguments import truth_of
from hcpn.support.collector import paused_collector
from hcpn.support.errors import FormatError, HcpnError, LimitError
from hcpn.support.files import PathLike, as_path

MAX_FILE_BYTES = 2**30

_DUMP = "which leaves out part of the model: write the file with save_model"
_WHAT_IS_READ = (
    "a model's file is XGBoost's JSON or UBJSON, LightGBM's text, CatBoost's or PKBoost's JSON, or a .skops file, "
    "and a net's file ends in .pnml, .cpn or .xml, or those and .gz"
)
#: How to get a file that can be read, for formats that need more than `_WHAT_IS_READ`.
_ADVICE = {
    Format.CATBOOST_BINARY: "which is not read: save the model with save_model('model.json', format='json')",
    Format.XGBOOST_BINARY: "which is not read: load it in XGBoost before 3.1, and use save_model('model.json')",
    Format.XGBOOST_DUMP: _DUMP,
    Format.COMPRESSED: "and a model's file must be unpacked first",
}
#: What the start of a net's file, sound or damaged, can look like.
_OF_NETS = (Format.XML, Format.COMPRESSED, Format.EMPTY, Format.UNKNOWN)


def load(path: PathLike, *, allow_pickle: bool = False) -> Any:
    """The model in a file, whose format is known by its content and not by its name.

    XGBoost's JSON and UBJSON, LightGBM's text and CatBoost's JSON give an `Ensemble`. A skops file gives its
    estimator, and so does the JSON of a PKBoost model, ours or the Rust library's.
    A pickle or joblib file can run any code, so it needs `allow_pickle`.

    >>> import boosting, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> boosting.PKBoostClassifier(n_estimators=2).fit([[0], [1], [2], [3]], [0, 0, 1, 1]).save(f"{folder.name}/m.json")
    >>> load(f"{folder.name}/m.json").n_estimators_
    2
    >>> folder.cleanup()
    """
    file, may_unpickle = as_path(path), truth_of(allow_pickle, "allow_pickle")
    try:
        if not file.is_file():
            raise FormatError("it is a folder" if file.is_dir() else "there is no such file")
        return _load(file, may_unpickle)
    except HcpnError as error:
        raise type(error)(f"cannot read {path}: {error}") from None
    except RecursionError:
        raise FormatError(f"cannot read {path}: it is nested too deeply") from None
    except Exception as error:  # a damaged file can make the loaders, or the model's own attributes, raise anything
        raise FormatError(f"cannot read {path} as a model: {str(error) or type(error).__name__}") from None


def may_be_net(path: PathLike) -> bool:
    """Whether a file is to be read as a net: it has a net's suffix, and its content is not known for something else."""
    file = as_path(path)
    try:
        return has_net_suffix(file) and (not file.is_file() or format_of(file) in _OF_NETS)
    except OSError:  # which the net's reader will report
        return True


def _load(file: Path, may_unpickle: bool) -> Any:
    match found := format_of(file):
        case Format.JSON | Format.UBJSON | Format.LIGHTGBM:
            model = _load_data(file, found)
            return replace(model, source=file.name) if isinstance(model, Ensemble | Unlabelled) else model
        case Format.PICKLE if not may_unpickle:
            raise FormatError(
                "it is a pickle, and loading one can run any code. If you trust it, pass --allow-pickle "
                "(in Python, boosting.load(path, allow_pickle=True)); or save the model with skops.io.dump"
            )
        case Format.PICKLE | Format.ZIP:
            return _load_estimator(file, found)
    raise FormatError(f"it is {found.value}, {_ADVICE.get(found, f'but {_WHAT_IS_READ}')}")


@paused_collector()
def _load_data(file: Path, found: Format) -> Any:
    from boosting.model.documents import parsed_json

    if file.stat().st_size > MAX_FILE_BYTES:
        raise LimitError(f"it is larger than {MAX_FILE_BYTES // 2**30} GiB")
    content = file.read_bytes()
    if found is Format.UBJSON:
        from boosting.readers.xgboost import ubjson

        return _from_document(ubjson.loads(content))
    try:
        if found is Format.JSON:
            return _from_document(parsed_json(content))
        from boosting.readers.lightgbm.model import from_text

        return from_text(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise FormatError(f"it starts as {found.value}, but is not UTF-8 text") from None


def _from_document(document: Any) -> Any:
    """Hand a parsed document to the reader of the library whose keys it has."""
    match document:
        case {"learner": _}:
            from boosting.readers.xgboost.document import from_file

            return from_file(document)
        case {"features_info": _}:
            from boosting.readers.catboost import document as catboost

            return catboost.from_file(document)
        case [{"nodeid": _}, *_]:
            raise FormatError(f"it is {Format.XGBOOST_DUMP.value}, {_DUMP}")
        case {"tree_info": _}:
            raise FormatError(f"it is a dump of LightGBM's trees, {_DUMP}")

    from boosting.pkboost import loading, rust, saving

    try:
        match document:
            case {"format": saving.FORMAT}:
                return loading.from_document(document)
            case {rust.MARK: _}:
                return rust.from_document(document)
    except HcpnError as error:
        raise FormatError(str(error)) from None
    raise FormatError("it is JSON, but holds no model of XGBoost or CatBoost, and no PKBoost model")


def _load_estimator(file: Path, found: Format) -> Any:
    """Load an estimator, and validate its trees before its library can follow their indices."""
    import joblib

    with warnings.catch_warnings():
        warnings.simplefilter("once")  # a version mismatch is otherwise reported for every tree
        model, missed = (joblib.load(file), []) if found is Format.PICKLE else load_skops(file)
    try:
        with suppress(MissingLabels):  # they come with the model's use
            to_ensemble(model)
    except Exception as error:  # a reader's refusal says most, but any other error may come from what is missed
        if isinstance(error, HcpnError) or not missed:
            raise
    if missed:
        raise FormatError(f"it holds types that are no part of a supported model: {', '.join(missed)}")
    return model
