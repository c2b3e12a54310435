"""Ways into the product as users take them."""

import io
import os
import subprocess

from bench.servers import OPYS


def opys(*arguments, stdin="", **settings):
    command = [OPYS, *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, env=os.environ | settings
    )


def caption(client, data, headers=None, **options):
    form = {"image": (io.BytesIO(data), "фото.jpg"), "audio": "false", **options}
    return client.post("/caption", data=form, headers=headers)


def classify(client, data, **options):
    return client.post("/classify", data={"image": (io.BytesIO(data), "фото.jpg"), **options})
