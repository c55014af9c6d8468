"""The part of the library that is written in ML. Each text is put in the place of its name."""

_ROUNDINGS = {"NEGINF": "floor", "POSINF": "ceil", "ZERO": "trunc", "NEAREST": "round"}
_OPENED = {
    "List": "hd tl length null rev map app foldl foldr filter",
    "String": "concat explode implode str substring",
    "Char": "ord chr",
    "Real": "floor ceil round trunc",
}
PRELUDE = {
    **{name: f"{structure}.{name}" for structure, names in _OPENED.items() for name in names.split()},
    **{f"Option.{name}": name for name in ("valOf", "isSome", "getOpt")},
    **{f"Int.{name}": f"op {name}" for name in ("div", "mod")},
    **dict.fromkeys(["List.@", "++"], "op ^^"),
    **dict.fromkeys(["real", "Real.fromLargeInt"], "Real.fromInt"),
    "Real./": "op /",
    "String.^": "op ^",
    "Bool.not": "not",
    "Bool.toString": 'fn truth => if truth then "true" else "false"',
    "Int.sign": "fn n => if n < 0 then ~1 else if n > 0 then 1 else 0",
    **dict.fromkeys(["Int.toInt", "Int.fromInt", "Int.toLarge", "Int.fromLarge"], "fn n : int => n"),
    **{
        f"{structure}.compare": f"fn (a : {structure.lower()}, b) => if a < b then LESS else if a > b then GREATER "
        "else if a = b then EQUAL else raise Unordered"
        for structure in ("Int", "Real", "String", "Char")
    },
    "String.extract": "fn (text, start, SOME count) => substring (text, start, count) "
    "| (text, start, NONE) => substring (text, start, String.size text - start)",
    "Char.contains": "fn text => fn letter => mem (explode text) letter",
    "List.revAppend": "fn (items, others) => rev items ^^ others",
    **{
        f"ListPair.{name}": f"fn test => fn lists => List.{name} test (ListPair.zip lists)"
        for name in ("all", "exists")
    },
    **{
        f"ListPair.{name}": "fn f => fn start => fn lists => "
        f"{name} (fn ((a, b), c) => f (a, b, c)) start (ListPair.zip lists)"
        for name in ("foldl", "foldr")
    },
    "Option.filter": "fn test => fn value => if test value then SOME value else NONE",
    "Option.join": "fn SOME value => value | NONE => NONE",
    "Option.mapPartial": "fn f => fn SOME value => f value | NONE => NONE",
    "isSome": "fn SOME _ => true | NONE => false",
    "getOpt": "fn (SOME value, _) => value | (NONE, default) => default",
    "Option.map": "fn f => fn SOME value => SOME (f value) | NONE => NONE",
    "o": "fn (f, g) => fn x => f (g x)",
    "ins": "fn items => fn item => items ^^ [item]",
    "ins_new": "fn items => fn item => if mem items item then items else items ^^ [item]",
    "union": "fn items => fn others => items ^^ others",
    "listsub": "fn items => fn others => items -- others",
    "contains_all": "fn items => fn others => others <<= items",
    "ms_to_list": "list_to_ms",
    "ext_col": "List.map",
    "flatten": "List.concat",
    "pos": "fn item => fn items => "
    "let fun from (n, first :: rest) = if first = item then n else from (n + 1, rest) in from (0, items) end",
    "fmap": "ext_ms",
    "sort_ms": "sort",
    **dict.fromkeys(["<><>", "!="], "fn (a, b) => not (a == b)"),
    **dict.fromkeys([">>=", ">>=="], "fn (a, b) => b <<= a"),
    "<<==": "op <<=",
    "<<": "fn (a, b) => (a <<= b) andalso length a < length b",
    ">>": "fn (a, b) => b << a",
    "%": "fn (tests, token) => if mem tests false then [] else [token]",
    "//": "fn (tests, tokens) => if mem tests false then [] else tokens",
    "ignore": "fn _ => ()",
    "before": "fn (result, ()) => result",
    "inc": "fn counter => counter := !counter + 1",
    "dec": "fn counter => counter := !counter - 1",
    "List.app": "fn action : 'a -> unit => fn items => ignore (map action items)",
    "ListPair.app": "fn action => fn lists => app action (ListPair.zip lists)",
    "Option.app": "fn action => fn SOME value => action value | NONE => ()",
    "Real.fmt": "fn format : real -> string => format",
    "Real.sign": "fn r => if r < 0.0 then ~1 else if r > 0.0 then 1 else if Real.isNan r then raise Domain else 0",
    "Int.pow": "fn (base, exponent) => if exponent >= 0 then foldl op* 1 (exponent`base) "
    "else if base = 0 then raise Div else if abs base > 1 then 0 else if exponent mod 2 = 0 then 1 else base",
    **{f"IEEEReal.TO_{mode}": f"Real.{name}" for mode, name in _ROUNDINGS.items()},
    **dict.fromkeys(["Real.toInt", "Real.toLargeInt"], "fn rounding : real -> int => rounding"),
    **{
        f"Real.real{name.capitalize()}": f"fn r => if Real.isFinite r andalso not (Real.== (r, 0.0)) "
        f"then (case {name} r of 0 => 0.0 * r | n => real n) else r"
        for name in _ROUNDINGS.values()
    },
    # A vector is a list, and an array a list of references.
    **{f"Vector.{name}": f"List.{name}" for name in "tabulate length map app foldl foldr find exists all".split()},  # noqa: SIM905
    **dict.fromkeys(["vector", "Vector.fromList"], "list_to_ms"),
    "Vector.sub": "List.nth",
    "Array.array": "fn (count, content) => List.tabulate (count, fn _ => ref content)",
    "Array.tabulate": "fn (count, f) => List.tabulate (count, fn position => ref (f position))",
    "Array.fromList": "fn items => map ref items",
    "Array.length": "List.length",
    "Array.sub": "fn (cells, position) => ! (List.nth (cells, position))",
    "Array.update": "fn (cells, position, content) => List.nth (cells, position) := content",
    "Array.modify": "fn f => fn cells => app (fn cell => cell := f (!cell)) cells",
    "Array.app": "fn f => fn cells => app (fn cell => f (!cell)) cells",
    **{
        f"Array.{name}": f"fn f => fn start => fn cells => {name} (fn (cell, result) => f (!cell, result)) start cells"
        for name in ("foldl", "foldr")
    },
    "TMS.tcf": "fn (colour, tokens) => cf (colour, TMS.ms tokens)",
    "List.getItem": "fn [] => NONE | first :: rest => SOME (first, rest)",
    "RealToIntInf": "fn digits => fn real => if digits < 0 then raise RealToIntInfExn else "
    'valOf (Int.fromString (implode (rm #"." (explode (Real.fmt (StringCvt.FIX (SOME digits)) real)))))',
    "IntInfToReal": "fn digits => fn whole => if digits < 0 then raise IntInfToRealExn else "
    'valOf (Real.fromString (Int.toString whole ^ "E~" ^ Int.toString digits))',
    # Every generator draws from the run's one seed, so it has no state, and is `()`.
    "Random.randReal": "fn () => uniform (0.0, 1.0)",
    "Random.randNat": "fn () => discrete (0, 1073741823)",
    "Random.randInt": "fn () => discrete (~1073741824, 1073741823)",
    "Random.randRange": "fn (low, high) => "
    'if high < low then raise Fail "Random.randRange: hi < lo" else fn () => discrete (low, high)',
    "RandomValues.int": "fn bound => discrete (0, bound - 1)",
    "RandomValues.real": "fn bound => bound * uniform (0.0, 1.0)",
}
