FROM python:3.13-slim AS build
WORKDIR /src
COPY requirements.txt ./
RUN python -m venv /opt/caserelay \
    && /opt/caserelay/bin/pip install --no-cache-dir --require-hashes --requirement requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY migrations migrations
COPY force-app force-app
RUN /opt/caserelay/bin/pip install --no-cache-dir --no-deps .

FROM python:3.13-slim
RUN useradd --uid 10001 --home-dir /data --create-home caserelay
COPY --from=build /opt/caserelay /opt/caserelay
ENV PATH=/opt/caserelay/bin:$PATH
USER 10001
# The default SQLite file lives here.
WORKDIR /data
VOLUME /data
EXPOSE 8000
# Plain http.client, because urllib would send this through a proxy from the environment.
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s CMD ["python", "-c", \
    "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["caserelay"]
CMD ["serve", "--host", "0.0.0.0"]
