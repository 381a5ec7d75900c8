"""The networks of Iso, Wakamiya and Aramaki (2017): two encoders and three heads."""
