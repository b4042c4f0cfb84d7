"""R's regression toolkit for Python: R's calls, numbers and printouts."""

from rlike._public.components import *  # noqa: F403
from rlike._public.datasets import *  # noqa: F403
from rlike._public.diagnostics import *  # noqa: F403
from rlike._public.files import *  # noqa: F403
from rlike._public.generalized import *  # noqa: F403
from rlike._public.language import *  # noqa: F403
from rlike._public.linear import *  # noqa: F403
from rlike._public.notebooks import *  # noqa: F403
from rlike._public.paths import *  # noqa: F403
from rlike._public.resampling import *  # noqa: F403
from rlike._public.selection import *  # noqa: F403
from rlike._public.shrinkage import *  # noqa: F403

# Without it, `import *` would also give the subpackages, such as `models` and `sklearn`.
vars()["__all__"] = sorted(name for name, value in vars().items() if name[0] != "_" and callable(value))
