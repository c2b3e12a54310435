ARG BASE=debian:bookworm-slim

FROM ${BASE} AS system
COPY scripts/system-packages /usr/local/sbin/
RUN system-packages python3 rhvoice rhvoice-ukrainian rhvoice-english \
      tesseract-ocr tesseract-ocr-ukr
ENV PATH=/opt/opys/venv/bin:$PATH OPYS_CACHE_DIR=/opt/opys/cache

FROM system AS build
RUN system-packages ca-certificates python3-venv && python3 -m venv /opt/opys/venv
WORKDIR /source
COPY . .
RUN pip install --no-cache-dir --constraint requirements.txt . \
    && HF_HOME=/source/hub opys prepare \
    && chmod -R a+rX /opt/opys

FROM system
COPY --from=build /opt/opys /opt/opys
COPY LICENSE NOTICE /usr/share/doc/opys/
RUN useradd --uid 10001 --no-create-home opys
USER 10001
# gunicorn keeps an empty heartbeat file in TMPDIR, and /dev/shm is writable under a read-only root.
ENV TMPDIR=/dev/shm HF_HUB_OFFLINE=1 GLIBC_TUNABLES=glibc.malloc.hugetlb=1
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
  CMD ["python3", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["opys"]
CMD ["serve", "--host", "0.0.0.0"]
