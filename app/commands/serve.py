import click

from app.settings import Settings


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8000, type=click.IntRange(0, 65535), show_default=True)
@click.pass_obj
def serve(settings: Settings, host: str, port: int) -> None:
    """Serve the page and the API."""
    from concurrent.futures import ProcessPoolExecutor

    from app.server import Server

    # A first download would outlast a worker's timeout, and leave the master process large.
    with ProcessPoolExecutor(1) as apart:
        apart.submit(_prepare, settings).result()
    Server(settings, host, port).run()


def _prepare(settings: Settings) -> None:
    from model.bundle import open_bundle, prepare_encoder

    with open_bundle(settings.classifier, "classifier"):
        pass  # it loads on first use, but a wrong name should show now
    prepare_encoder(settings.model)
