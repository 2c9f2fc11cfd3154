# Build from the top of the repository:  docker build -f deploy/Dockerfile -t ulam .
FROM python:3.11-slim AS build
# "[embeddings]" adds sentence embeddings.
ARG EXTRAS=""
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY migrations migrations
COPY service service
RUN python -m venv --without-pip /opt/ulam \
    && pip --python /opt/ulam/bin/python install --no-cache-dir -c constraints.txt ".${EXTRAS}"

FROM python:3.11-slim
RUN useradd --uid 10001 --home-dir /data --no-create-home ulam \
    && install -d -o ulam -g ulam -m 700 /data
COPY --from=build /opt/ulam /opt/ulam
# The package's own folder is read-only, so compiled code is cached beside the data.
ENV PATH=/opt/ulam/bin:$PATH \
    ULAM_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/data/.cache/numba \
    PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["ulam"]
CMD ["serve", "--host", "0.0.0.0"]
