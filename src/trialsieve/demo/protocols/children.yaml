# Invented protocols, model-written. The studies, their drugs and their sites do not exist.

- id: DEMO-019
  title: Examplumab for children with uncontrolled asthma (invented)
  summary: >
    Asks whether a monthly antibody prevents attacks in children whose eosinophilic asthma
    persists on inhaled steroids.
  conditions: Asthma
  interventions: examplumab
  study_type: interventional
  purpose: treatment
  phase: 3
  minimum_age: 6
  maximum_age: 11
  inclusion:
    - Diagnosis of asthma
    - Current treatment with an inhaled corticosteroid
    - Blood eosinophils ≥ 300 cells/µL
    - Weight ≥ 16 kg
    - A parent or guardian gives written consent
  exclusion:
    - Cystic fibrosis
    - Prior treatment with omalizumab or dupilumab
    - Immunodeficiency
  sites:
    - name: Pretend Sound Hospital
      city: Seattle
      state: Washington
      country: United States
      contact: Research office
      phone: 206-555-0119
    - name: Made-Up Mountain Medical Center
      city: Denver
      state: Colorado
      country: United States
      contact: Research office
      phone: 303-555-0119
    - name: Fictional Inlet Hospital
      city: Vancouver
      state: British Columbia
      country: Canada
      contact: Research office
      phone: 604-555-0119
    - name: Imaginary Thames Infirmary
      city: London
      country: United Kingdom
  contact: Study desk
  email: demo-019@example.org

- id: DEMO-020
  title: High-flow oxygen for infants with bronchiolitis (invented)
  summary: >
    Compares early high-flow oxygen with standard oxygen in infants admitted with bronchiolitis.
  conditions: Bronchiolitis
  interventions: high-flow nasal oxygen
  study_type: interventional
  purpose: treatment
  minimum_age: 1 month
  maximum_age: 24 months
  inclusion:
    - Clinical diagnosis of bronchiolitis
    - Oxygen saturation < 92% on room air
  exclusion:
    - Congenital heart disease
    - Need for mechanical ventilation
  sites:
    - name: Pretend Sound Hospital
      city: Seattle
      state: Washington
      country: United States
      contact: Research office
      phone: 206-555-0120
    - name: Example Harbor Hospital
      city: Boston
      state: Massachusetts
      country: United States
      contact: Research office
      phone: 617-555-0120
    - name: Pretend Harbour Hospital
      city: Sydney
      state: New South Wales
      country: Australia
  contact: Study desk
  email: demo-020@example.org

- id: DEMO-021
  title: Preserving insulin secretion in new type 1 diabetes (invented)
  summary: >
    Gives a short course of immunotherapy to children and adolescents soon after diagnosis.
  conditions: Type 1 diabetes mellitus
  interventions: pretendizumab
  study_type: interventional
  purpose: treatment
  phase: 2
  minimum_age: 8
  maximum_age: 17
  inclusion:
    - Type 1 diabetes diagnosed within the past 100 days
    - At least one islet autoantibody
  exclusion:
    - Active infection
    - Live vaccine within the past 8 weeks
  sites:
    - name: Made-Up Mountain Medical Center
      city: Denver
      state: Colorado
      country: United States
      contact: Research office
      phone: 303-555-0121
    - name: Example Maple Hospital
      city: Toronto
      state: Ontario
      country: Canada
      contact: Research office
      phone: 416-555-0121
  contact: Study desk
  email: demo-021@example.org
