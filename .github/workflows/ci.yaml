# Publishing needs the variable REGISTRY (such as registry.example.com/platform) and the secrets
# REGISTRY_USERNAME and REGISTRY_PASSWORD.
name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
    - uses: actions/checkout@v4
    - uses: actions/setup-python@v5
      with:
        python-version: "3.11"
    - uses: mamba-org/setup-micromamba@v2
    - run: .ci/run

  publish:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
    - uses: actions/checkout@v4
    - name: Check the tag and the registry
      run: |
        : "${REGISTRY:?set the repository variable REGISTRY}"
        if ! grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" pyproject.toml; then
          echo "cannot publish $GITHUB_REF_NAME: pyproject.toml has another version" >&2
          exit 1
        fi
    - uses: docker/setup-qemu-action@v3
    - name: Install the Crossplane CLI's release
      working-directory: ${{ runner.temp }}
      run: |
        curl -sfL https://cli.crossplane.io/install.sh | XP_VERSION=v2.5.0 sh
        echo "$RUNNER_TEMP" >>"$GITHUB_PATH"
    - name: Build the packages
      run: |
        ARCH=amd64 package/build
        ARCH=arm64 package/build
    - name: Push the packages
      env:
        USERNAME: ${{ secrets.REGISTRY_USERNAME }}
        PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
      run: |
        docker login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
        crossplane xpkg push "$REGISTRY/function-vpc-peering:$GITHUB_REF_NAME" \
          --package-files dist/function-vpc-peering-amd64.xpkg,dist/function-vpc-peering-arm64.xpkg
        crossplane xpkg push "$REGISTRY/configuration-vpc-peering:$GITHUB_REF_NAME" \
          --package-files dist/configuration-vpc-peering.xpkg
