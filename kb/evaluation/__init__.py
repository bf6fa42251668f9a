"""Measuring methods and rankers, through the public methods of a temporary store."""

# What can be measured, with the figure that stands for it and what it takes.
MEASURES = {
    "paraphrase": ("b_cubed", "gold paraphrase sets"),
    "graph": ("edge_f1", "a gold graph"),
    "order": ("order_accuracy", "five distinct sequences, and two steps in a held-out one"),
    "precedes": ("precedes_f1", "gold paraphrase sets of five or more sequences"),
    "missing": ("missing_top1", "five distinct sequences, and a held-out step with an event"),
    "next": ("next_top1", "five distinct sequences, and a held-out step with an event"),
}
