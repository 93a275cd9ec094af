# Holds commands that publish to a registry, or withdraw what is published.
hooks:
  - id: publish/package
    match:
      command:
        - "{npm,pnpm,yarn,yarn npm,bun,lerna,changeset,deno,jsr,vsce,ovsx} publish"
        - "{cargo,uv,poetry,pdm,hatch,flit,maturin,dart pub,flutter pub} publish"
        - "{twine upload,gem push,nuget push,dotnet nuget push,mix hex.publish,pod trunk push}"
        - mvn {deploy,release:perform}
        - gradle {publish,publishPlugins}
        - gh release create
        - "!gh release * * --draft"
        - "!* {--help,--dry-run}"
    ask: A published version cannot be taken back. Do a dry run or build the package, and let the user release it.

  - id: publish/image
    match: { command: [docker push, helm push, "!* --help"] }
    ask: This replaces an image that others may run. Build it without pushing, and let the user release it.

  - id: publish/withdraw
    match:
      command:
        - "{npm,pnpm} {unpublish,deprecate,dist-tag rm,owner rm}"
        - "{cargo yank,gem yank,nuget delete,dotnet nuget delete,vsce unpublish,crane delete,skopeo delete}"
        - "{oras,regctl} * delete"
        - "!* {--help,--dry-run}"
    ask: This withdraws something that others may depend on. Ask the user to do it.

examples:
  ask:
    - npm publish
    - pnpm -r publish --access public
    - cargo publish -p shop
    - python -m twine upload dist/*
    - gh release create v1.0.0
    - docker buildx build --push -t acme/shop .
    - npm unpublish shop@1.0.0
  allow:
    - npm publish --dry-run
    - cargo publish --dry-run
    - npm pack
    - twine check dist/*
    - gh release create v1.0.0 --draft
    - ./gradlew publishToMavenLocal
    - docker build -t acme/shop .
