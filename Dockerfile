# `./dev image` builds the same image without Docker. scripts/image.sh reads USER, ENV, ENTRYPOINT and CMD from here,
# one line of each.
FROM debian:bookworm AS build
WORKDIR /src
COPY . .
RUN ./dev image && scripts/image_root.sh build/muster /image

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENV PATH=/usr/local/bin:/usr/bin
ENTRYPOINT ["muster"]
CMD ["run"]
