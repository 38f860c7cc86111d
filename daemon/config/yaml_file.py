"""Reads a YAML file into a pydantic model, naming the line and column of any mistake."""

import difflib
from pathlib import Path
from typing import Final, TypeAlias, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ...drivers.errors import UsageError

MAX_BYTES: Final = 64 << 10
_MAX_DEPTH: Final = 8
_Model = TypeVar("_Model", bound=BaseModel)
_Place: TypeAlias = tuple[str | int, ...]


def read_yaml(path: Path, model: type[_Model]) -> _Model:
    """Validate a file. Validators find the file's folder in their context."""
    reader = _Reader(path)
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise UsageError(f"{path} is over the limit of {MAX_BYTES >> 10} KiB for a config")
        root = yaml.compose(text, _ShallowLoader)
        data = reader.convert(root, ()) if root else None
        return model.model_validate({} if data is None else data, context=path.absolute().parent)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        hint = "; indent with spaces, not tabs" if "\\t" in str(error.problem) else ""
        hint += "; replace its non-breaking spaces" if "\xa0".encode() in text else ""
        raise reader.mistake(
            error.problem_mark, f"not valid YAML: {error.problem}{hint}"
        ) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise UsageError(f"{path} is not YAML text: save it as UTF-8") from error
    except ValidationError as error:
        raise reader.explain(error.errors()[0], model) from error


def cause(problem: ErrorDetails) -> str:
    """What pydantic found wrong, in words for someone who has not seen the models."""
    if problem["type"] in ("model_type", "dict_type"):
        return "expected lines of `key: value`"
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    quotable = isinstance(problem["input"], str) and problem["type"] != "value_error"
    return f"{message}, not {problem['input']!r}" if quotable else message


class _ShallowLoader(yaml.SafeLoader):
    """PyYAML takes seconds to give up on a file of opening brackets."""

    def fetch_flow_collection_start(self, TokenClass: type) -> None:  # noqa: N803
        if self.flow_level > _MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem="nested too deeply", problem_mark=self.get_mark())
        super().fetch_flow_collection_start(TokenClass)


class _Reader:
    """Leaves every scalar as text, so that only the model decides what is a number or a flag."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._marks: dict[_Place, yaml.Mark] = {}
        self._seen: set[int] = set()

    def convert(self, node: yaml.Node, place: _Place) -> object:
        self._marks.setdefault(place, node.start_mark)
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else node.value
        if id(node) in self._seen or len(place) > _MAX_DEPTH:
            raise self.mistake(node.start_mark, "this is repeated by an alias or nested too deeply")
        self._seen.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            return [self.convert(item, (*place, at)) for at, item in enumerate(node.value)]
        mapping = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.mistake(key.start_mark, "expected lines of `key: value`")
            if (*place, key.value) in self._marks:
                raise self.mistake(key.start_mark, f"{key.value} is given twice: keep one")
            self._marks[*place, key.value] = key.start_mark
            mapping[key.value] = self.convert(value, (*place, key.value))
        return mapping

    def explain(self, problem: ErrorDetails, model: type[BaseModel]) -> UsageError:
        place = known = tuple(it for it in problem["loc"] if it != "[key]")
        while known and known not in self._marks:
            known = known[:-1]
        why = cause(problem)
        if problem["type"] == "extra_forbidden":
            schema = model.model_json_schema()
            keys = [key for it in [schema, *schema["$defs"].values()] for key in it["properties"]]
            near = difflib.get_close_matches(str(place[-1]).lower(), keys, 1)
            why = "unknown key" + "".join(
                "; check its indentation" if key == place[-1] else f"; did you mean {key}?"
                for key in near
            )
        name = "".join(f"[{it}]" if isinstance(it, int) else f".{it}" for it in place)
        return self.mistake(self._marks.get(known), f"{name[1:]}: {why}" if name else why)

    def mistake(self, mark: yaml.Mark | None, why: str) -> UsageError:
        where = f":{mark.line + 1}:{mark.column + 1}" if mark else ""
        return UsageError(f"{self._path}{where}: {why}")
