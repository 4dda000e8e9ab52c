"""The report as one HTML file that needs no network."""

import io
import warnings

import jinja2
import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from sidec_jax.results.edge_types import type_table
from sidec_jax.results.findings import Findings
from sidec_jax.results.metrics import score
from sidec_jax.results.report.explorer import explorer_data, scripts
from sidec_jax.results.report.plots import LIKELY, pictures

MOST_LISTED, RUNNERS_UP = 300, 10

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("sidec_jax.results.report"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def render(graph: Findings, truth: np.ndarray | None, template: str) -> str:
    edges = graph.to_frame()
    columns = list(edges.dropna(axis=1, how="all"))
    if truth is not None and truth.ndim == 2:
        place = {name: position for position, name in enumerate(graph.names)}
        edges["true"] = truth[edges["source"].map(place), edges["target"].map(place)]
    rest = edges[~edges["selected"]]
    likely = rest[rest["probability"] > LIKELY] if "probability" in rest else rest[:0]
    parts = {"selected": edges[edges["selected"]], "likely": likely, "others": rest.drop(likely.index)}
    most = {"selected": MOST_LISTED, "likely": MOST_LISTED, "others": RUNNERS_UP}
    # The user's Matplotlib style must not turn names into TeX, or pictures into separate files.
    style = {"svg.fonttype": "none", "svg.image_inline": True, "svg.hashsalt": "sidec", "text.usetex": False}
    style |= {"figure.autolayout": False, "figure.constrained_layout.use": False}
    with matplotlib.rc_context(style):  # type: ignore[arg-type]
        drawn = {name: _svg(figure) for name, figure in pictures(graph, truth).items()}
    explorer = {}
    if template == "report.html" and "network" in drawn:
        texts, hashes = scripts()
        explorer = {
            "data": explorer_data(graph, edges),
            "scripts": list(map(Markup, texts)),
            "hashes": Markup(hashes),
        }
    has_skill = graph.effects is not None and graph.effects.any() and graph.model is not None
    return _TEMPLATES.get_template(template).render(
        explorer=explorer,
        skill=graph.model.skill[np.any(graph.effects, axis=0)] if has_skill else None,
        graph=graph,
        pictures=drawn,
        edges={name: part.head(most[name]).to_dict("records") for name, part in parts.items()},
        counts={name: len(part) for name, part in parts.items()},
        columns=columns,
        types=None if graph.type_probabilities is None else type_table(graph).to_dict("records"),
        metrics=None if truth is None else score(graph, truth),
    )


def _svg(figure: Figure) -> Markup:
    """Matplotlib escapes the text. The browser's fonts draw it, so a glyph that Matplotlib lacks is fine."""
    buffer = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        # Left to savefig, the layout would cost a whole second drawing.
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(buffer, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    document = buffer.getvalue()
    return Markup(document[document.index("<svg") :])
