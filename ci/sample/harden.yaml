version: 1
servers:
  weather:
    checks: [{tool: forecast, expect: Sunny}]
  notes:
    checks: [{tool: remember, expect: Noted}]
checks:
  - {name: files, run: [sh, -c, "echo a >/workspace/a && mv /workspace/a /workspace/b && rm /workspace/b"]}
  - {name: terminal, run: [tty], terminal: true, expect: /dev/pts/}
