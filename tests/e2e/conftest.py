from browser import browser, page_crowd, page_job, page_nodes, page_odd_crowd
from cluster import cluster
from ordinary_user import machine

__all__ = ["browser", "cluster", "machine", "page_crowd", "page_job", "page_nodes",
           "page_odd_crowd"]


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "statistical: its verdict rests on sampled or timed figures")
