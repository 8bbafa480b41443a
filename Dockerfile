# An image with perf-jvm and perf, to run beside a JVM's container. docs/containers.md says how, and with what rights.

FROM debian:trixie AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /src
COPY . .
RUN make -j"$(nproc)" release
RUN mkdir /opt/perf-jvm && tar -xf build/perf-jvm-*-linux-*.tar.gz -C /opt/perf-jvm --strip-components=1

# "docker build --target tarball --output . ." leaves only the tarball, in the current folder.
FROM scratch AS tarball
COPY --from=build /src/build/perf-jvm-*-linux-*.tar.gz /

FROM debian:trixie-slim
# binutils is for "annotate --asm", and curl for --endpoint.
RUN apt-get update && apt-get install -y --no-install-recommends linux-perf binutils curl ca-certificates \
    && rm -r /var/lib/apt/lists/*
COPY --from=build /opt/perf-jvm /opt/perf-jvm
ENV PATH=/opt/perf-jvm/bin:$PATH
# Any user may write here, so the image can run as the JVM's user.
RUN mkdir -m 1777 /profiles
WORKDIR /profiles
CMD ["bash"]
