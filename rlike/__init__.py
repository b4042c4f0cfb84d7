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
