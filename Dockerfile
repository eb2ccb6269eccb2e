FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/feedline ./cmd/feedline \
    && CGO_ENABLED=0 make notices NOTICES=/out/notices \
    && mkdir /out/data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/feedline /usr/local/bin/feedline
COPY --from=build /out/notices /usr/share/doc/feedline/notices
COPY --from=build --chown=nonroot:nonroot /out/data /data
# Clients outside the container are refused until FEEDLINE_REQUIREPASS is set.
ENV FEEDLINE_BIND=0.0.0.0 FEEDLINE_DIR=/data
VOLUME /data
EXPOSE 6379
ENTRYPOINT ["/usr/local/bin/feedline"]
CMD ["serve"]
