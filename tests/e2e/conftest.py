from browser import browser, page_crowd, page_job, page_nodes, page_odd_crowd
from cluster import cluster
from ordinary_user import machine
from second_draw import (pytest_addoption, pytest_assertrepr_compare, pytest_configure,
                         pytest_runtest_makereport)

__all__ = ["browser", "cluster", "machine", "page_crowd", "page_job", "page_nodes",
           "page_odd_crowd", "pytest_addoption", "pytest_assertrepr_compare", "pytest_configure",
           "pytest_runtest_makereport"]
