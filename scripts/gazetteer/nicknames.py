"""What people call places, beyond what GeoNames lists. Model-labelled, from general knowledge.

Each line is `names = places`. A place is a country (`GB`), a region (`US.CA`) or a town (`Atlanta/US`, `Salem/US.OR`).
"""

NICKNAMES = """
USA, US, America, the States, Murica, EEUU, EUA = US
UK, Britain, Great Britain, GB = GB
UAE, Emirates = AE
KSA, Saudi, السعودية, المملكة العربية السعودية = SA
Holland = NL
Korea = KR
Oz, Straya = AU
Aotearoa, NZ = NZ
Naija = NG
Mzansi, RSA = ZA
Pinas, Pilipinas, PH, Phils = PH
Bharat, Hindustan = IN
Q8 = KW
NYC, New York, NY, Big Apple, Nueva York, Nova York = New York City/US
BX, Bronx, Da Bronx = The Bronx/US
BK, Bklyn, Bed Stuy = Brooklyn/US.NY
Long Island, Strong Island = Hempstead/US.NY, Levittown/US.NY, Brentwood/US.NY, Huntington/US.NY, Patchogue/US.NY
Upstate New York, Upstate NY = Albany/US.NY, Syracuse/US.NY, Rochester/US.NY, Buffalo/US.NY, Utica/US.NY
LA, Los Angeles, City of Angels, La La Land = Los Angeles/US
SF, San Fran, Frisco = San Francisco/US
Bay Area, The Bay, SF Bay Area, Yay Area = San Francisco/US, Oakland/US.CA, San Jose/US.CA, Hayward/US.CA
East Bay = Oakland/US.CA, Berkeley/US.CA, Hayward/US.CA, Concord/US.CA
Silicon Valley = San Jose/US.CA, Palo Alto/US.CA, Mountain View/US.CA
SoCal, Southern California = Los Angeles/US, San Diego/US.CA, Anaheim/US, Riverside/US.CA, Long Beach/US.CA
NorCal, Northern California = San Francisco/US, Sacramento/US, San Jose/US.CA, Oakland/US.CA, Redding/US.CA
Inland Empire = Riverside/US.CA, San Bernardino/US, Fontana/US.CA
OC, Orange County = Anaheim/US, Santa Ana/US.CA, Irvine/US.CA
Cali, Calif = US.CA
Sactown, Sac Town = Sacramento/US
Vegas, Sin City = Las Vegas/US.NV
DC, Washington DC = Washington/US.DC
DMV = Washington/US.DC, Silver Spring/US.MD, Arlington/US.VA, Alexandria/US.VA
NoVA, Northern Virginia = Arlington/US.VA, Alexandria/US.VA, Reston/US.VA
Hampton Roads = Norfolk/US.VA, Virginia Beach/US, Hampton/US.VA
RVA = Richmond/US.VA
Bmore, Charm City = Baltimore/US
Philly = Philadelphia/US
PGH, Steel City, The Burgh = Pittsburgh/US
Beantown = Boston/US
Jersey, Jerz = US.NJ
North Jersey = Newark/US.NJ, Jersey City/US, Paterson/US.NJ
South Jersey = Camden/US.NJ, Cherry Hill/US.NJ, Vineland/US.NJ, Atlantic City/US
ATL, Hotlanta, A Town = Atlanta/US
CLT = Charlotte/US
MIA, Dade County, Miami Dade = Miami/US
South Florida, SoFlo = Miami/US, Fort Lauderdale/US, West Palm Beach/US
Central Florida = Orlando/US, Lakeland/US.FL, Kissimmee/US
Tampa Bay = Tampa/US, St. Petersburg/US, Clearwater/US.FL
Jax, Duval = Jacksonville/US.FL
NOLA, Nawlins, Big Easy = New Orleans/US
HTX, HTown, H Town, HOU = Houston/US
DTX = Dallas/US
DFW, Dallas Fort Worth, North Texas = Dallas/US, Fort Worth/US, Arlington/US.TX, Plano/US.TX
ATX = Austin/US
SATX = San Antonio/US
RGV, Rio Grande Valley = McAllen/US, Brownsville/US.TX, Harlingen/US
OKC = Oklahoma City/US
KC, KCMO = Kansas City/US.MO
STL, Saint Louis = St. Louis/US
Chi, Chitown, Chi Town, Chiraq, Windy City, Chicagoland = Chicago/US
Indy, Naptown = Indianapolis/US
Motor City, Motown, Metro Detroit = Detroit/US
CLE = Cleveland/US.OH
Cincy, Cinci = Cincinnati/US
Cbus = Columbus/US.OH
MKE = Milwaukee/US
MPLS = Minneapolis/US
Twin Cities = Minneapolis/US, Saint Paul/US.MN
Music City = Nashville/US
Mile High City = Denver/US
PHX = Phoenix/US
ABQ = Albuquerque/US
SLC = Salt Lake City/US
PDX = Portland/US.OR
PNW, Pacific Northwest = US.WA, US.OR
New England = US.MA, US.CT, US.RI, US.NH, US.VT, US.ME
Midwest = US.IL, US.IN, US.IA, US.KS, US.MI, US.MN, US.MO, US.NE, US.OH, US.WI
Carolinas, The Carolinas = US.NC, US.SC
Fla = US.FL
Bama = US.AL
Mass = US.MA
Tenn = US.TN
Mich = US.MI
Minn = US.MN
Okla = US.OK
Wisc = US.WI
Tejas = US.TX
The 6ix, The Six, GTA, YYZ, TDot = Toronto/CA
YVR, Vancity = Vancouver/CA
YYC = Calgary/CA
YEG = Edmonton/CA
MTL = Montréal/CA
LDN, East London, North London, South London, West London, South East London, South West London = London/GB
MCR = Manchester/GB
Brum = Birmingham/GB
Newcastle = Newcastle upon Tyne/GB
Hull = Kingston upon Hull/GB
Yorkshire = Leeds/GB, Sheffield/GB, Bradford/GB, York/GB, Kingston upon Hull/GB
West Yorkshire = Leeds/GB, Bradford/GB, Huddersfield/GB, Wakefield/GB
South Yorkshire = Sheffield/GB, Doncaster/GB, Rotherham/GB, Barnsley/GB
Greater Manchester = Manchester/GB, Bolton/GB, Stockport/GB, Oldham/GB
Merseyside = Liverpool/GB, Birkenhead/GB
North West England, North West = Manchester/GB, Liverpool/GB, Preston/GB, Blackpool/GB
North East England, North East = Newcastle upon Tyne/GB, Sunderland/GB, Middlesbrough/GB
South West England, South West = Bristol/GB, Plymouth/GB, Exeter/GB, Bournemouth/GB
South East England, South East = Brighton/GB, Reading/GB, Southampton/GB, Maidstone/GB, Oxford/GB
West Midlands = Birmingham/GB, Coventry/GB, Wolverhampton/GB
East Midlands = Nottingham/GB, Leicester/GB, Derby/GB
East of England, East Anglia = Norwich/GB, Cambridge/GB, Ipswich/GB, Chelmsford/GB
South Wales = Cardiff/GB, Swansea/GB, Newport/GB.WLS
Sampa = São Paulo/BR
Rio, Hell de Janeiro, Errejota = Rio de Janeiro/BR
Baixada Fluminense, BXD = Nova Iguaçu/BR, Duque de Caxias/BR, Belford Roxo/BR
BH, BHZ, Beagá = Belo Horizonte/BR
POA = Porto Alegre/BR
BSB = Brasília/BR
CWB = Curitiba/BR
SSA = Salvador/BR
Floripa = Florianópolis/BR
Minas = BR.15
CABA, Ciudad Autónoma de Buenos Aires, Capital Federal, BsAs, Bs As, Baires = Buenos Aires/AR
CDMX, Mexico DF = Mexico City/MX
GDL = Guadalajara/MX
MTY = Monterrey/MX
SCL, Stgo, Santiago de Chile = Santiago/CL
MVD = Montevideo/UY
BCN, Barna = Barcelona/ES
JKT, Jabodetabek, Jaksel, Jaktim, Jakbar = Jakarta/ID
Jogja, Yogya, Jogjakarta = Yogyakarta/ID
BDG = Bandung/ID
SBY = Surabaya/ID
Solo = Surakarta/ID
KL = Kuala Lumpur/MY
JB = Johor Bahru/MY
MNL, Metro Manila = Manila/PH, Quezon City/PH, Makati City/PH
QC = Quezon City/PH
Cebu = Cebu City/PH
BKK, กทม, กรุงเทพ = Bangkok/TH
Joburg, Jozi, JHB = Johannesburg/ZA
CPT = Cape Town/ZA
Lasgidi = Lagos/NG
Melb = Melbourne/AU
Brissy = Brisbane/AU
Питер, СПб = Saint Petersburg/RU
Мск = Moscow/RU
都内 = Tokyo/JP
関東, 首都圏 = JP.40, JP.19, JP.34, JP.04
関西, 近畿 = JP.32, JP.13, JP.22, JP.28, JP.35
九州 = JP.07, JP.21, JP.18, JP.27, JP.30, JP.25, JP.33
東北 = JP.24, JP.08, JP.03, JP.16, JP.02, JP.44
四国 = JP.05, JP.17, JP.20, JP.39
"""

# Telephone area codes that people use as the name of a place.
AREA_CODES = """
212, 718, 917, 646, 347 = New York City/US
213, 310, 323, 818, 626, 562 = Los Angeles/US
312, 773, 708, 630 = Chicago/US
713, 281, 832 = Houston/US
214, 972, 469 = Dallas/US
404, 678, 770 = Atlanta/US
305, 786 = Miami/US
215, 267 = Philadelphia/US
202, 301, 703 = Washington/US.DC
602, 480, 623 = Phoenix/US
410, 443 = Baltimore/US
973, 201 = Newark/US.NJ
617 = Boston/US
313 = Detroit/US
415 = San Francisco/US
510 = Oakland/US.CA
408 = San Jose/US.CA
619 = San Diego/US.CA
714 = Anaheim/US
909, 951 = Riverside/US.CA
916 = Sacramento/US
559 = Fresno/US.CA
209 = Stockton/US.CA
661 = Bakersfield/US
805 = Oxnard/US
702 = Las Vegas/US.NV
206 = Seattle/US
253 = Tacoma/US
503 = Portland/US.OR
303 = Denver/US
505 = Albuquerque/US
520 = Tucson/US
801 = Salt Lake City/US
808 = Honolulu/US
907 = Anchorage/US
210 = San Antonio/US
512 = Austin/US
817 = Fort Worth/US
915 = El Paso/US.TX
956 = McAllen/US, Brownsville/US.TX, Laredo/US.TX
361 = Corpus Christi/US
405 = Oklahoma City/US
918 = Tulsa/US
504 = New Orleans/US
225 = Baton Rouge/US
318 = Shreveport/US
601 = Jackson/US.MS
901 = Memphis/US
615 = Nashville/US
865 = Knoxville/US.TN
205 = Birmingham/US.AL
502 = Louisville/US.KY
314 = St. Louis/US
816 = Kansas City/US.MO
402 = Omaha/US
515 = Des Moines/US.IA
612 = Minneapolis/US
414 = Milwaukee/US
317 = Indianapolis/US
216 = Cleveland/US.OH
330 = Akron/US.OH
419 = Toledo/US.OH
513 = Cincinnati/US
614 = Columbus/US.OH
937 = Dayton/US.OH
412 = Pittsburgh/US
716 = Buffalo/US.NY
585 = Rochester/US.NY
518 = Albany/US.NY
757 = Norfolk/US.VA, Virginia Beach/US
804 = Richmond/US.VA
704 = Charlotte/US
919 = Raleigh/US
336 = Greensboro/US.NC
803 = Columbia/US.SC
843 = Charleston/US.SC
904 = Jacksonville/US.FL
407 = Orlando/US
813 = Tampa/US
954 = Fort Lauderdale/US
561 = West Palm Beach/US
850 = Tallahassee/US
416, 647 = Toronto/CA
604 = Vancouver/CA
514 = Montréal/CA
011 = São Paulo/BR
013 = Santos/BR
019 = Campinas/BR
021 = Rio de Janeiro/BR
027 = Vitória/BR
031 = Belo Horizonte/BR
041 = Curitiba/BR
048 = Florianópolis/BR
051 = Porto Alegre/BR
061 = Brasília/BR
062 = Goiânia/BR
071 = Salvador/BR
081 = Recife/BR
085 = Fortaleza/BR
091 = Belém/BR
092 = Manaus/BR
"""

# Each is some town's name, but as a location it is a joke unless a region follows.
NOWHERE = (
    "Earth, World, Mars, Venus, Jupiter, Saturn, Neptune, Pluto, Moon, Luna, Lua, Marte, Terra, Tierra, Mundo, Bumi, "
    "Hell, Heaven, Paradise, Paraíso, Inferno, Eden, Utopia, Nirvana, Limbo, Wonderland, Neverland, Narnia, Gotham, "
    "Atlantis, Home, Casa, Here, Nowhere, Global, Universe, Ocean, Beach, Love, Hope, Peace, Happy, Best, Coast"
)

# Twitter's time zones are named as in Ruby on Rails. Those named after a city or country need no entry here.
TIME_ZONES = {
    "Eastern Time (US & Canada), Indiana (East), EST, EDT": "America/New_York",
    "Central Time (US & Canada), CST, CDT": "America/Chicago",
    "Mountain Time (US & Canada), MST, MDT": "America/Denver",
    "Pacific Time (US & Canada), PST, PDT": "America/Los_Angeles",
    "Atlantic Time (Canada)": "America/Halifax",
    "Arizona": "America/Phoenix",
    "Alaska": "America/Anchorage",
    "Hawaii": "Pacific/Honolulu",
    "Saskatchewan": "America/Regina",
    "Newfoundland": "America/St_Johns",
    "Central America": "America/Guatemala",
    "West Central Africa": "Africa/Lagos",
    "JST": "Asia/Tokyo",
    "BST": "Europe/London",
}
