version: "2"
linters:
  default: standard
  enable: [errorlint, exhaustive, gocritic, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
