"""The application for a WSGI server of your own: `gunicorn --threads 32 wsgi:app`."""

from app.web import create_app

app = create_app()
