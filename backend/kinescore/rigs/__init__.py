"""Other people's armatures. The add-on imports `mapping` too, so that needs only numpy, and imports relatively."""
