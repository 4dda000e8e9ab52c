"""The names that suggest a column's role, and the one spelling of a label."""

import re
import unicodedata

from sidec_jax.data.layout import Layout

TIME = re.compile(
    r"time|time ?stamp|date|date ?time|time ?point|time ?step|pseudotime|zeit|datum|fecha|tiempo"
)
TIME_WORD = re.compile(
    r"(.* )?(time|date|elapsed|timestamp|datetime|pseudotime|timepoint|simtime|period)s?( .*)?"
    r"|(t|ts|temps|ms|sec|second|min|minute|hr|hour|day|doy|week|month|quarter|year|yr|yyyymm|yyyymmdd|yymmdd"
    r"|yearmonth|hhmm|hhmmss|step|frame|tick|epoch|iteration)s?( \w+)?"
)
NUMBERED = r"( ?(id|no|nr|num|number|name))?"
RUN = re.compile(
    r"(trajectory|traj|run|trial|subject|participant|patient|replicate|rep|episode|experiment|session)"
    + NUMBERED
)
NODE = re.compile(
    r"(node|gene|sensor|station|gauge|site|variable|region|roi|neuron|particle|channel|ticker|symbol)"
    + NUMBERED
    + "|name"
)
INDEX = re.compile(r"|index|idx|level \d|id|nr|(row|sample|record|obs)" + NUMBERED)


def label_text(label: object) -> str:
    """One spelling for a name, however its accents, spaces or whole number were stored."""
    whole = isinstance(label, float) and label.is_integer()
    return unicodedata.normalize("NFC", " ".join((f"{label:.0f}" if whole else str(label)).split()))


def names_time(name: object) -> bool:
    return bool(TIME.fullmatch(words(name)) or TIME_WORD.fullmatch(words(name)))


def may_be_label(name: str, layout: Layout) -> bool:
    """Whether a column's cells may be names, whose spelling (007, NA) has to survive."""
    return name in (layout.node, layout.trajectory) or bool(NODE.fullmatch(words(name)))


def words(name: object) -> str:
    """A name in lower-case words, without units in brackets."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"(?<=.)[(\[].*", "", str(name)))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))
