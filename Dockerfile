FROM debian:bookworm AS build
WORKDIR /src
COPY . .
RUN ./dev package

FROM debian:bookworm-slim
RUN --mount=from=build,source=/src/build/packages,target=/packages \
    apt-get update && \
    apt-get install -y --no-install-recommends ca-certificates /packages/muster_*.deb && \
    rm -rf /var/lib/apt/lists/*
USER 65532:65532
ENTRYPOINT ["muster"]
CMD ["run"]
