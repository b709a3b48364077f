services:
  agent:
    build: .
    environment:
      # ci/sample/run puts made-up tokens here.
      ANTHROPIC_API_KEY: "@anthropic@"
      GITHUB_TOKEN: "@github@"
    volumes:
      - ./workspace:/workspace
    healthcheck:
      test: [CMD, grep, -q, forecast, /tmp/tools.json]
      interval: 30s
