# docker build -f docker/Dockerfile -t mien-server .
# docker build -f docker/Dockerfile -t mien-tools --target tools .
ARG BASE=debian:12-slim

FROM $BASE AS build
WORKDIR /mien
COPY scripts/install-packages scripts/packages.txt scripts/
RUN scripts/install-packages build
COPY . .
RUN --mount=type=cache,target=/root/.cache/ccache \
    cmake --preset default && cmake --build build --parallel "$(nproc)" \
    && cmake --install build --prefix /usr --strip \
    && docker/gather-files /server mien-server \
    && docker/gather-files /tools mien mien-train \
    && cp --parents /etc/ssl/certs/ca-certificates.crt /tools

FROM scratch AS tools
COPY --from=build /tools /
ENV PATH=/usr/bin
USER 65532:65532
WORKDIR /data
CMD ["mien", "--help"]

FROM scratch AS server
COPY --from=build /server /
# Without MIEN_TLS_CERT and MIEN_TLS_KEY, or MIEN_INSECURE=1, the server refuses this address.
ENV PATH=/usr/bin MIEN_LISTEN=0.0.0.0:50051 MIEN_METRICS_LISTEN=0.0.0.0:9464 MIEN_LOG_FORMAT=json
USER 65532:65532
EXPOSE 50051 9464
HEALTHCHECK --interval=10s --timeout=5s CMD ["mien-server", "--check-live"]
ENTRYPOINT ["mien-server"]
