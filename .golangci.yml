version: "2"

linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      # cgo's generated argument checks look like mistakes to this one.
      - { path: internal/ros/dds/, linters: [gocritic], text: dupSubExpr|dupImport }

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
