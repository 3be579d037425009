"""A build's stages. The package is not named `build`, which is the public function."""
