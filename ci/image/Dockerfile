# From the top of the repository:
#
#     docker build -f ci/image/Dockerfile -t mcpaudit:0.1.0 .
#
# BASE is any Debian or Ubuntu. Only what ci/image/stage picks from it is in the result.
ARG BASE=debian:12
FROM ${BASE} AS build
COPY . /source
RUN /source/ci/image/build /image

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/local/bin:/bin
USER 65534:65534
ENTRYPOINT ["mcpaudit"]
