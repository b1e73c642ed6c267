"""The deployed cluster and the programs of the components' own tests."""

from components import conftest as of_components
from components import test_matrix

site, table = of_components.site, test_matrix.table
