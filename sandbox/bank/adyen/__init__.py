"""A pretend Adyen at `/adyen`, written from Adyen's OpenAPI files, samples and documentation."""
