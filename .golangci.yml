version: "2"

run:
  build-tags: [e2e] # .ci/run adds faults, which hides as well as adds code
  allow-parallel-runners: true

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [depguard, errorlint, misspell, nolintlint, revive, unconvert]
  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)|t\.Cleanup\(.*\.Close\(\)'
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
    depguard:
      # Imports point down only. From the top: cmd/sessgit, the fronts and
      # features in internal/, session, fork, snapshot, journal,
      # internal/workspace, repo, internal/disk. Tests may look up.
      rules:
        below-fronts:
          files: ["**/session/*.go", "**/fork/*.go", "**/snapshot/*.go", "**/internal/{history,layout,problem,project,settings,term,watch}/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/sessgit/sessgit/fork$
            - github.com/sessgit/sessgit/snapshot$
            - github.com/sessgit/sessgit/journal$
            - github.com/sessgit/sessgit/repo$
            - github.com/sessgit/sessgit/internal/disk$
            - github.com/sessgit/sessgit/internal/history$
            - github.com/sessgit/sessgit/internal/layout$
            - github.com/sessgit/sessgit/internal/patch$
            - github.com/sessgit/sessgit/internal/problem$
            - github.com/sessgit/sessgit/internal/proc$
            - github.com/sessgit/sessgit/internal/project$
            - github.com/sessgit/sessgit/internal/settings$
            - github.com/sessgit/sessgit/internal/term$
            - github.com/sessgit/sessgit/internal/usergit$
            - github.com/sessgit/sessgit/internal/watch$
            - github.com/sessgit/sessgit/internal/workspace$
          deny:
            - {pkg: github.com/sessgit/sessgit, desc: fronts and features are built on sessions}
        below-fork:
          files: ["**/snapshot/*.go", "!$test"]
          deny:
            - {pkg: github.com/sessgit/sessgit/fork, desc: fork is a higher layer}
        journal:
          files: ["**/journal/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/sessgit/sessgit/internal/disk]
          deny:
            - {pkg: github.com/sessgit/sessgit, desc: journal knows nothing of git or sessions}
        workspace:
          files: ["**/internal/workspace/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/sessgit/sessgit/internal/ascii
            - github.com/sessgit/sessgit/internal/disk
            - github.com/sessgit/sessgit/internal/usergit
            - github.com/sessgit/sessgit/internal/workspace
            - github.com/sessgit/sessgit/repo
          deny:
            - {pkg: github.com/sessgit/sessgit, desc: workspace builds on usergit and repo and disk alone}
        usergit:
          files: ["**/internal/usergit/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/sessgit/sessgit/internal/disk, github.com/sessgit/sessgit/repo]
          deny:
            - {pkg: github.com/sessgit/sessgit, desc: usergit knows nothing of workspaces or sessions}
        repo:
          files: ["**/repo/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/sessgit/sessgit/internal/ascii, github.com/sessgit/sessgit/internal/disk]
          deny:
            - {pkg: github.com/sessgit/sessgit, desc: repo knows nothing of sessions}
        bottom:
          files: ["**/internal/{disk,proc}/*.go", "**/internal/testutil/**", "!$test"]
          list-mode: lax
          allow: [github.com/sessgit/sessgit/internal/proc, github.com/sessgit/sessgit/internal/testutil]
          deny:
            - {pkg: github.com/sessgit/sessgit, desc: every layer may import this package}
        go-git:
          files: ["!**/repo/*.go", "!$test"]
          list-mode: lax
          allow: # formats of text, which touch no store
            - github.com/go-git/go-git/v5/plumbing/format/config
            - github.com/go-git/go-git/v5/plumbing/format/diff
            - github.com/go-git/go-git/v5/utils/binary
            - github.com/go-git/go-git/v5/utils/diff
          deny:
            - {pkg: github.com/go-git/, desc: only repo handles git's objects and files}
        start-up:
          files: [$all]
          deny:
            - &slow {pkg: github.com/alecthomas/chroma/v2/lexers, desc: its init would slow every hook}
            - {<<: *slow, pkg: github.com/alecthomas/chroma/v2/styles}
            - {<<: *slow, pkg: github.com/alecthomas/chroma/v2/quick}
