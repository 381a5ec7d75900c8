"""The models of Iso, Wakamiya and Aramaki (2017), Density Estimation for Geolocation via Convolutional MDN."""
