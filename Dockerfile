FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/facetry \
    && /opt/facetry/bin/pip install --no-cache-dir --constraint constraints.txt ".[oidc,s3]"

FROM python:3.11-slim-bookworm
RUN groupadd --gid 10001 facetry \
    && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /var/lib/facetry facetry \
    && install --directory --owner 10001 --group 10001 --mode 700 /var/lib/facetry
COPY --from=build /opt/facetry /opt/facetry
ENV PATH=/opt/facetry/bin:$PATH \
    FACETRY_DATA_DIR=/var/lib/facetry
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/facetry
VOLUME /var/lib/facetry
EXPOSE 8000
HEALTHCHECK --timeout=20s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["facetry"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
