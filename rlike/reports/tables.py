"""R's named list of tables."""

import pandas as pd

from rlike.arguments import no_such_part


class Tables(dict[str, pd.DataFrame]):
    """A dict whose tables are also attributes, with `_` for a dot in the name."""

    def part(self, name: str, owner: object) -> pd.DataFrame:
        by_attribute = {key.replace(".", "_"): table for key, table in self.items()}
        return by_attribute[name] if name in by_attribute else no_such_part(owner, name)

    def __getattr__(self, name: str) -> pd.DataFrame:
        return self.part(name, self)

    def __repr__(self) -> str:
        return "\n\n".join(f"${name}\n{table}" for name, table in self.items())
