import pytest
from hypothesis import settings

from bench.servers import serving
from tests.pictures import photo, saved

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def client():
    from app.web import create_app

    return create_app().test_client()


@pytest.fixture(scope="session")
def server():
    with serving() as (url, _):
        yield url


@pytest.fixture(scope="session")
def cat():
    return saved(photo(), quality=95)


@pytest.fixture
def cat_file(cat, tmp_path):
    path = tmp_path / "кіт 01.JPG"
    path.write_bytes(cat)
    return path
