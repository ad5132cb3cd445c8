"""The lines that the summaries of fitted DAGs and undirected models share."""

lazy from evograph.models.dag import DagModel
lazy from evograph.models.undirected import UndirectedModel

__all__ = ["fit_lines"]


def fit_lines(model: DagModel | UndirectedModel, obstacle: str | None) -> list[str]:
    """State the likelihood, the deviance test or the obstacle to it, and the notes on the data."""
    lines = [
        f"log-likelihood {model.loglik:.3f}, {model.n_params:,} parameters, BIC {model.bic:.3f}"
    ]
    if model.deviance is not None:
        chance = "" if model.p_value is None else f", p = {model.p_value:.4g}"
        lines.append(f"deviance {model.deviance:.3f} on {model.df:,} degrees of freedom{chance}")
    if obstacle:
        lines.append(f"No p-value: {obstacle}.")
    return [*lines, *model.dataset.notes]
