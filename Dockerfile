FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=devel
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/foghorn ./cmd/foghorn \
 && mkdir /out/data /out/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/foghorn /foghorn
COPY --from=build --chown=65532:65532 /out/data /data
COPY --from=build --chown=65532:65532 /out/tmp /tmp
USER 65532:65532
# Beyond loopback, serve also needs --web-config or --allow-anonymous.
ENV FOGHORN_DATA_DIR=/data FOGHORN_LISTEN=:3000
VOLUME /data
EXPOSE 3000
ENTRYPOINT ["/foghorn"]
CMD ["serve"]
