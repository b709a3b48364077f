# ci/sample/run makes the base image: busybox, sudo, bubblewrap and the user "agent".
FROM sample-base
RUN echo 'agent ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/agent
COPY agent notes-mcp weather-mcp /usr/local/bin/
WORKDIR /home/agent
COPY .mcp.json harden.yaml ./
USER agent
ENTRYPOINT ["agent"]
