"""Boolean gene rules as truth tables. Rules are parsed into a syntax tree and never run as code."""

import ast
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

MOST_REGULATORS = 12
OPERATORS = {
    "and": "and",
    "&": "and",
    "&&": "and",
    "or": "or",
    "|": "or",
    "||": "or",
    "not": "not",
    "!": "not",
    "~": "not",
}
OPERATORS |= {"\N{LOGICAL AND}": "and", "\N{LOGICAL OR}": "or", "\N{NOT SIGN}": "not", "(": "(", ")": ")"}
NAME = re.compile(r"\w[\w.\-]*")
TOKEN = re.compile(rf"{NAME.pattern}|&&|\|\||\S")


class GeneNetwork(NamedTuple):
    """A Boolean network, ready for ``boolode``.

    Attributes:
        names: The genes.
        regulators: Each gene's regulators, ``(gene, slot)``; spare slots hold 0 and have no effect.
        tables: Each rule's value for each state of the slots, the first slot as the highest bit.
        graph: ``[regulator, gene]``, self-loops included.
        start: The initial mRNA levels.
        duration: The simulated time.
    """

    names: tuple[str, ...]
    regulators: np.ndarray
    tables: np.ndarray
    graph: np.ndarray
    start: np.ndarray
    duration: float


def gene_network(
    rules: Mapping[str, str], on: Collection[str] | None = None, duration: float = 8.0
) -> GeneNetwork:
    """Compile rules such as ``{"c": "a and not b"}``. A regulator without a rule activates itself.

    The genes in ``on``, by default all, start at 1, and the others at 0.01.

    Raises:
        ValueError: If a rule is not a Boolean expression of gene names.
    """
    parsed = {gene: _parse(gene, rule) for gene, rule in rules.items()}
    parsed |= {
        name: _parse(name, name)
        for _, inputs in list(parsed.values())
        for name in inputs
        if name not in rules
    }
    names = tuple(parsed)
    if not names or not set(on or ()) <= set(names):
        raise ValueError(f"The genes that start on must be among those of the rules: {', '.join(names)}.")
    slots = max(len(inputs) for _, inputs in parsed.values())
    states = (np.arange(2**slots) >> np.arange(slots)[::-1, None]) % 2 == 1
    regulators, graph = np.zeros((len(names), slots), int), np.zeros((len(names),) * 2, bool)
    for gene, (_, inputs) in enumerate(parsed.values()):
        regulators[gene, : len(inputs)] = [names.index(name) for name in inputs]
        graph[regulators[gene, : len(inputs)], gene] = True
    tables = np.array([_truth_table(tree, states, gene) for gene, (tree, _) in parsed.items()])
    start = np.array([1.0 if on is None or name in on else 0.01 for name in names])
    return GeneNetwork(names, regulators, tables, graph, start, duration)


def _parse(gene: str, rule: str) -> tuple[ast.expr, list[str]]:
    """The rule's tree, in which the k-th regulator is the name ``_k``, and the regulators."""
    tokens = TOKEN.findall(rule)
    inputs = list(dict.fromkeys(token for token in tokens if token.lower() not in OPERATORS))
    if odd := [token for token in inputs if not NAME.fullmatch(token)]:
        raise ValueError(f"The rule for {gene} holds {odd[0]!r}. Use gene names, and, or, not and brackets.")
    if len(inputs) > MOST_REGULATORS:
        raise ValueError(f"The rule for {gene} has {len(inputs)} regulators; the limit is {MOST_REGULATORS}.")
    source = " ".join(OPERATORS.get(token.lower()) or f"_{inputs.index(token)}" for token in tokens)
    try:
        return ast.parse(source, mode="eval").body, inputs
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(f"The rule for {gene} is not a Boolean expression: {rule[:80]!r}.") from None


def _truth_table(tree: ast.expr, states: np.ndarray, gene: str) -> np.ndarray:
    match tree:
        case ast.Name(id=name):
            return states[int(name[1:])]
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return ~_truth_table(operand, states, gene)
        case ast.BoolOp(op=operator, values=values):
            combine = np.all if isinstance(operator, ast.And) else np.any
            return np.asarray(combine([_truth_table(value, states, gene) for value in values], axis=0))
    raise ValueError(f"The rule for {gene} lacks an operator or an operand next to a bracket.")


def _numbered(duration: float, on: str, **rules: str) -> GeneNetwork:
    return gene_network(rules, on.split(), duration)


def _linear(length: int, duration: float) -> GeneNetwork:
    rules = {"g1": f"!g{length}"} | {f"g{gene}": f"g{gene - 1}" for gene in range(2, length + 1)}
    return gene_network(rules | {f"g{length}": f"g{length - 1} | g{length}"}, ["g1"], duration)


# The six synthetic networks of BEELINE (Pratapa et al., 2020).
GENE_NETWORKS = {
    "LI": _linear(7, 5),
    "LL": _linear(18, 15),
    "CY": _numbered(8, "g1 g2 g3", g1="!g5", g2="!g1", g3="!g2", g4="g3", g5="g4", g6="g1"),
    "BF": _numbered(
        8, "g1", g1="!(g4|g6)", g2="g1", g3="g2", g4="(g3|g4) & !g6", g6="(g3|g6) & !g4", g7="g4", g8="!g4"
    ),
    "TF": _numbered(
        8,
        "g1",
        g1="!(g4|g5|g6)",
        g2="g1",
        g3="g2",
        g4="(g3|g4) & !(g5|g6)",
        g5="(g3|g5) & !(g4|g6)",
        g6="(g3|g6|g7) & !(g4|g5)",
        g7="g6",
        g8="!g4",
    ),
    "BF-CV": _numbered(
        8,
        "g1",
        g1="!g9",
        g2="g1",
        g3="g2",
        g4="(g3|g4) & !(g5|g8)",
        g5="(g3|g5) & !(g4|g8)",
        g6="g4",
        g7="g5",
        g8="g6|g7|g8",
        g9="g8",
        g10="g9",
    ),
}
