version: "2"
run:
  build-tags: [real]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, misspell, modernize, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [cancelled]
    # Imports point only to earlier stages: see docs/architecture.md. In lax mode,
    # what is outside internal/ is allowed, and within it only what is listed.
    depguard:
      rules:
        text:
          list-mode: lax
          files: ["**/internal/text/**"]
          allow: [&text github.com/foghorn/foghorn/internal/text/]
          deny: &later
            - pkg: github.com/foghorn/foghorn/internal/
              desc: a package may import only the stages before its own
        model:
          list-mode: lax
          files: ["**/internal/model/**", "!$test"]
          allow: [*text, &model github.com/foghorn/foghorn/internal/model/]
          deny: *later
        source:
          list-mode: lax
          files: ["**/internal/source/**", "!$test", "!**/dialecttest/**"]
          allow: [*text, *model, &source github.com/foghorn/foghorn/internal/source/]
          deny: *later
        judge:
          list-mode: lax
          files: ["**/internal/judge/**", "!$test"]
          allow: [*text, *model, &judge github.com/foghorn/foghorn/internal/judge]
          deny: *later
        no-io:
          list-mode: lax
          files: ["**/internal/model/**", "**/internal/judge/**", "!$test"]
          deny:
            - {pkg: os, desc: the model and the judge do no I/O}
            - {pkg: net, desc: the model and the judge do no I/O}
        store:
          list-mode: lax
          files: ["**/internal/store/**", "!$test"]
          allow: [*text, *model, *source, *judge, &store github.com/foghorn/foghorn/internal/store/]
          deny: *later
        monitor:
          list-mode: lax
          files: ["**/internal/monitor/**", "!$test"]
          allow: [*text, *model, *source, *judge, *store]
          deny: *later
        output: # views and stores, and never the loop
          list-mode: lax
          files: ["**/internal/output/**", "!$test"]
          allow: [*text, *model, *source, *judge, *store, github.com/foghorn/foghorn/internal/output/]
          deny: *later
        library: # users import it, and it must bring none of the monitor
          list-mode: lax
          files: ["**/consumer/**", "!**/bench/**"]
          deny: *later
formatters:
  enable: [gofmt]
