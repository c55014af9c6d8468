"""Random, well-typed programs in the part of CPN ML that is Standard ML too."""

import itertools
import random

COLOUR_SETS = """
colset INT = int; colset STRING = string; colset INTS = list INT;
colset LIGHT = with red | amber | green;
colset SHAPE = union Dot + Line : INT + Text : STRING;
colset ITEM = record key : INT * tags : INTS;
"""
AS_STANDARD_ML = """
datatype LIGHT = red | amber | green;
datatype SHAPE = Dot | Line of int | Text of string;
type ITEM = {key : int, tags : int list};
"""
INT, BOOL, STRING, LIGHT, SHAPE, ITEM = "int", "bool", "string", "LIGHT", "SHAPE", "ITEM"
INTS, PAIR, MAYBE, STEP = "int list", "int * bool", "int option", "int -> int"
DATA = [INT, INT, BOOL, STRING, LIGHT, SHAPE, ITEM, INTS, INTS, PAIR, MAYBE]

#: For each type, forms with the types of their holes.
LEAVES = {
    INT: ["0", "1", "2", "~3", "7"],
    BOOL: ["true", "false"],
    STRING: ['""', '"a"', '"b c"'],
    LIGHT: ["red", "amber", "green"],
    SHAPE: ["Dot", "(Line 1)", '(Text "a")'],
    ITEM: ["{key = 1, tags = []}", "{tags = [2], key = 0}"],
    INTS: ["[]", "nil", "[1]", "[2, 0, 2]"],
    PAIR: ["(1, true)", "(0, false)"],
    MAYBE: ["NONE", "(SOME 2)"],
    STEP: ["abs", "(op ~)", "(fn n => n + 1)"],
}
FORMS = {
    INT: [
        ("{} + {} * 2 - {}", INT, INT, INT),
        ("{} div {}", INT, INT),
        ("{} mod 3", INT),
        ("Int.max ({}, {})", INT, INT),
        ("length {}", INTS),
        ("hd {}", INTS),
        ("#key ({} : ITEM)", ITEM),
        ("#1 ({} : int * bool)", PAIR),
        ("{} {}", STEP, INT),
        ("foldl op- {} {}", INT, INTS),
        ("foldr (fn (a, b) => {} a - b) 0 {}", STEP, INTS),
        ("getOpt ({}, {})", MAYBE, INT),
        ("String.size {}", STRING),
        ("#1 (swap ({}, {}))", STRING, INT),
    ],
    BOOL: [
        ("{} < {} andalso {} orelse {}", INT, INT, BOOL, BOOL),
        ("not {}", BOOL),
        ("List.exists (fn n => {} n > 1) {}", STEP, INTS),
        *((f"({{}} : {kind}) = {{}}", kind, kind) for kind in (INTS, SHAPE, ITEM, PAIR, MAYBE, LIGHT)),
        ("{} <= {}", STRING, STRING),
    ],
    STRING: [("{} ^ {}", STRING, STRING), ("Int.toString {}", INT), ("#1 (swap ({}, {}))", BOOL, STRING)],
    SHAPE: [("Line {}", INT), ("Text {}", STRING)],
    ITEM: [("{{key = {}, tags = {}}}", INT, INTS)],
    INTS: [
        ("{} :: {} ^^ {}", INT, INTS, INTS),
        ("[{}, {}]", INT, INT),
        ("map {} {}", STEP, INTS),
        ("tl {}", INTS),
        ("rev {}", INTS),
        ("2` {} ++ {}", INT, INTS),
        ("twice (map {}) {}", STEP, INTS),
    ],
    PAIR: [("({}, {})", INT, BOOL)],
    MAYBE: [("SOME {}", INT), ("List.find (fn n => n > {}) {}", INT, INTS), ("Option.map {} {}", STEP, MAYBE)],
    STEP: [("{} o {}", STEP, STEP), ("twice {}", STEP)],
}
PATTERNS = {
    SHAPE: [("Dot",), ("(Line {})", INT), ("(Text {})", STRING)],
    ITEM: [("{{key = {}, tags = {}}}", INT, INTS), ("({{tags = {}, ...}} : ITEM)", INTS)],
    INTS: [("[]",), ("({} :: {})", INT, INTS), ("[{}]", INT), ("[{}, {}]", INT, INT)],
    PAIR: [("({}, {})", INT, BOOL)],
    MAYBE: [("NONE",), ("(SOME {})", INT)],
    **{kind: [(leaf,) for leaf in LEAVES[kind]] for kind in (INT, BOOL, STRING, LIGHT)},
}
POLYMORPHIC = "fun swap (a, b) = (b, a); fun twice f x = f (f x);"


class Program:
    """Names come from a small stock, so they often hide each other. Recursion is on a list's tail, so it ends."""

    prelude = POLYMORPHIC

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.functions = (f"f{number}" for number in itertools.count())
        scope, self.declarations = {}, [self.prelude]
        for _ in range(3):
            declaration, scope = self.declaration(scope, 2)
            self.declarations.append(declaration + ";")
        self.expressions = [(kind, self.expression(kind, scope, 3)) for kind in self.random.choices(DATA, k=4)]

    def expression(self, kind, scope, depth):
        """`scope` maps each name to the form that uses it, and the type that this has."""
        usable = [form for form, result in scope.values() if result == kind and (depth > 0 or not form[1:])]
        roll = self.random.random()
        if usable and roll < (0.3 if depth > 0 else 0.8):
            return self.filled(self.random.choice(usable), scope, depth)
        if depth <= 0:
            return self.random.choice(LEAVES[kind])
        if roll < 0.4:
            return self.filled(("if {} then {} else {}", BOOL, kind, kind), scope, depth)
        if roll < 0.55:
            subject = self.random.choice(DATA)
            clauses = self.clauses([subject], kind, scope, depth, "{} => {}")
            return f"(case {self.expression(subject, scope, depth - 1)} of {clauses})"
        if roll < 0.7:
            declaration, inner = self.declaration(scope, depth)
            return f"let {declaration} in {self.expression(kind, inner, depth - 1)} end"
        if kind == STEP and roll < 0.85:
            return f"(fn {self.clauses([INT], INT, scope, depth, '{} => {}')})"
        return self.filled(self.random.choice(FORMS.get(kind, [("red",)])), scope, depth)

    def filled(self, form, scope, depth):
        return "(" + form[0].format(*(self.expression(hole, scope, depth - 1) for hole in form[1:])) + ")"

    def pattern(self, kind, bound, depth=2):
        roll = self.random.random()
        if kind in PATTERNS and depth and roll < 0.65:
            form = self.random.choice(PATTERNS[kind])
            inner = form[0].format(*(self.pattern(hole, bound, depth - 1) for hole in form[1:]))
            return f"({self.variable(kind, bound)} as {inner})" if roll < 0.05 else inner
        return "_" if roll > 0.9 else f"({self.variable(kind, bound)} : {kind})"

    def variable(self, kind, bound):
        name = next(name for name in [*self.random.sample("xyv", 3), *"pqrstuwzijklmn"] if name not in bound)
        bound[name] = ((name,), kind)
        return name

    def clauses(self, kinds, result, scope, depth, layout):
        made = []
        for _ in range(self.random.randint(1, 4)):
            bound = {}
            patterns = [self.pattern(kind, bound) for kind in kinds]
            made.append(layout.format(*patterns, self.expression(result, scope | bound, depth - 1)))
        if self.random.random() < 0.7:
            made.append(layout.format(*"_" * len(kinds), self.expression(result, scope, 0)))
        return " | ".join(made)

    def declaration(self, scope, depth):
        roll, result, name = self.random.random(), self.random.choice([*DATA, STEP]), next(self.functions)
        if roll < 0.35:
            bound = {}
            pattern = self.pattern(result, bound, depth=roll < 0.05)
            return f"val {pattern} = {self.expression(result, scope, depth - 1)}", scope | bound
        if roll < 0.7:
            kinds = self.random.choices([*DATA, STEP], k=2)
            call = name + self.random.choice([" {} {}", " ({}, {})"])
            clauses = self.clauses(kinds, result, scope, depth, call + " = {}")
            return f"fun {clauses}", scope | {name: ((call, *kinds), result)}
        names = [name, *[next(self.functions)] * (roll > 0.85)]
        inner = scope | {"h": (("h",), INT), "t": (("t",), INTS)}
        recursive = [
            f"{own} [] = {self.expression(result, scope, 1)} | {own} ((h : int) :: t) = "
            f"let val r = {self.random.choice(names)} t "
            f"in {self.expression(result, inner | {'r': (('r',), result)}, depth - 1)} end"
            for own in names
        ]
        return "fun " + " and ".join(recursive), scope | {own: ((own + " {}", INTS), result) for own in names}


#: For any type, forms with effects. None stands for that type, and `#` for a number that tells the place apart.
EFFECTS = [
    ("note #; {}", None),
    ("{} before ignore (note #)", None),
    ("inc count; {}", None),
    ("count := {} mod 5; {}", INT, None),
    ("app (ignore o note) {}; {}", INTS, None),
    ("let val c = ref {} val d = c in d := {}; !c end", None, None),
    ("let val left = ref 2 in while !left > 0 do (dec left; {}); {} end", INT, None),
    ("let val a = Array.array (2, {}) in Array.update (a, 1, {}); Array.sub (a, {} mod 3) end", None, None, INT),
    ("if {} then raise Oops else {}", BOOL, None),
    ("if {} then raise With {} else {}", BOOL, INT, None),
    ("{} handle Div => {} | Oops => {}", None, None, None),
    ("{} handle Empty => {} | With _ => {}", None, None, None),
    ("{} handle _ => {}", None, None),
]
EFFECTS_OF = {
    INT: [("!count",), ("next () - 2 * next ()",), ("note {}", INT), ("(fn (a, _) => a + a) ({}, {})", INT, INT)],
    BOOL: [("next () = next ()",)],
    ITEM: [("{{tags = [next (), {}], key = next () + {}}}", INT, INT)],
    STEP: [("note",), ("let val c = ref {} in fn n => (c := !c + n; !c) end", INT)],
}


class ProgramWithEffects(Program):
    """Every effect leaves a mark in `log`, so a result that includes the log shows any lost, repeated or moved."""

    prelude = f"""{POLYMORPHIC} exception Oops; exception With of int; val log = ref ([] : int list); val count = ref 0;
        fun note n = (log := n :: !log; n); fun next () = (inc count; note (!count));"""

    def __init__(self, seed):
        super().__init__(seed)
        self.expressions = [
            (f"({kind}) option * int list", f"(SOME ({text}) handle _ => NONE, !count :: !log)")
            for kind, text in self.expressions
        ]

    def expression(self, kind, scope, depth):
        roll = self.random.random()
        if roll < 0.2 and kind in EFFECTS_OF and depth >= 0:
            return self.filled(self.random.choice(EFFECTS_OF[kind]), scope, depth)
        if roll > 0.65 and depth >= 0:
            layout, *holes = self.random.choice(EFFECTS)
            form = (layout.replace("#", str(self.random.randrange(100))), *(hole or kind for hole in holes))
            return self.filled(form, scope, depth)
        return super().expression(kind, scope, depth)
