"""Stability results together with the dashboard's settings that give them."""

from collections.abc import Container
from dataclasses import dataclass

from explorer.core.stability.results import Results
from explorer.storage.project import Values

SAMPLE_TABLE = "the simulated APOGEE-like sample"
TABLE = "stability.table"  # the title of the abundance table, which is blank for the sample
OF_TABLE = tuple(f"stability.{name}" for name in ("id_column", "name_column", "features", "cuts"))
OF_STARS = (TABLE, *OF_TABLE, "stability.seed")  # all that decides which stars are clustered
OF_STUDY = (*OF_STARS, "stability.k", "stability.method", "stability.with_controls")


@dataclass(frozen=True, eq=False)
class Study:
    """A study, or only advice on k. Its `settings` name no table if that is not loaded."""

    results: Results
    settings: Values

    @classmethod
    def of(cls, results: Results, tables: Container[str] = ()) -> Study:
        """Results that were made elsewhere, where `tables` are the titles loaded here."""
        options, design = results.options, results.design
        settings = {"k": options.k, "method": options.method, "seed": results.seed}
        settings["with_controls"] = options.controls > 0
        if results.source in tables or results.source == SAMPLE_TABLE:
            settings |= {
                "table": results.source if results.source in tables else "",
                "id_column": design.id_column or "none",
                "name_column": design.name_column or "none",
                "features": list(design.feature_sets.get("Chosen", ())),
                "cuts": "\n".join(map(str, design.cuts)) or "none",
            }
        return cls(results, {f"stability.{name}": value for name, value in settings.items()})

    @property
    def has_clusters(self) -> bool:
        return not self.results.labels.empty

    def agrees(self, settings: Values, keys: tuple[str, ...] = OF_STUDY) -> bool:
        return all(key in self.settings and self.settings[key] == settings.get(key) for key in keys)
