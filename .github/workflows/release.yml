# Builds and tries the packages for each platform. For a tag, it then publishes them and drafts a release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # What is linked against glibc 2.28 runs on RHEL 8, Debian 10 and anything newer.
          - { platform: linux-x64-gnu, runner: ubuntu-24.04, policy: manylinux_2_28 }
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm, policy: manylinux_2_28 }
          - { platform: linux-x64-musl, runner: ubuntu-24.04, policy: musllinux_1_2 }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm, policy: musllinux_1_2 }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: win32-x64-msvc, runner: windows-2025 }
    env:
      HOOKLINE_BUILD_PROFILE: release
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check the tag against the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"

      # Actions cannot run inside an Alpine container on arm64, so only this step enters the image.
      - name: Build in an image
        if: matrix.policy
        env:
          POLICY: ${{ matrix.policy }}
          MATURIN_PEP517_ARGS: --compatibility ${{ matrix.policy }}
        run: |
          docker run --rm --volume "$PWD:/src" --workdir /src \
            --env HOOKLINE_BUILD_PROFILE --env MATURIN_PEP517_ARGS --env GITHUB_SERVER_URL --env GITHUB_REPOSITORY \
            "quay.io/pypa/${POLICY}_$(uname -m)" bash .github/build-in-image.sh
          sudo chown -R "$USER" .
      - name: Try the wheel on an Alpine that has no compiler's libraries
        if: endsWith(matrix.platform, '-musl')
        run: |
          docker run --rm --volume "$PWD/dist/pypi:/wheels" python:3-alpine sh -c \
            'pip install --no-index --find-links /wheels hookline && hookline --version && python -c "import hookline"'

      - if: ${{ !matrix.policy }}
        uses: actions/setup-node@v5
        with:
          node-version: 20
      - if: ${{ !matrix.policy }}
        id: oldest
        uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      # A free-threaded Python cannot load the abi3 wheel.
      - if: ${{ !matrix.policy }}
        id: free-threaded
        uses: actions/setup-python@v6
        with:
          python-version: 3.14t
      - name: Build
        if: ${{ !matrix.policy }}
        env:
          OLDEST: ${{ steps.oldest.outputs.python-path }}
          FREE_THREADED: ${{ steps.free-threaded.outputs.python-path }}
        run: |
          rustup update stable
          bash .github/build.sh "$OLDEST" "$FREE_THREADED"

      - name: Keep one copy of what is the same everywhere
        env:
          PLATFORM: ${{ matrix.platform }}
        run: |
          if [ "$PLATFORM" = linux-x64-gnu ]; then
            pipx run build --sdist --outdir dist/pypi
          else
            rm dist/npm/hookline-[0-9]*.tgz
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist

  # Each registry trusts this workflow in the environment of its name, so the repository holds no token.
  pypi:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: dist/pypi
          skip-existing: true

  npm:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    environment: npm
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Trusted publishing needs npm 11.5.1 or later, which comes with Node 24.
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: bash .github/publish-npm.sh dist/npm

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/*/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
